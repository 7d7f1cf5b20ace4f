#include "sorted_results.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "headrace/pattern/builtin_several.hpp"
#include "table.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kLargestChunk = std::size_t{1} << 18;
constexpr std::size_t kPlacesInPage = 512;

}  // namespace

template <class Result>
void SortedResults::take_cells(const Batch& batch, Chunk& chunk) {
  if (batch.type != &kTupleType<Result>) return;
  for (const Result& result : batch.tuples_as<Result>()) {
    if constexpr (kIsSession<Result>) chunk.starts.push_back(result.start);
    for (const Cell& cell : cells_of(result)) chunk.cells.push_back(cell);
  }
}

void SortedResults::add(const Batch& batch) {
  const bool by_time = window_.axis == Axis::time;
  if (chunks_.empty() || chunks_.back().keys.size() + batch.size > chunks_.back().keys.capacity()) {
    const std::size_t room = std::max<std::size_t>(batch.size, std::min(size_, kLargestChunk));
    Chunk& chunk = chunks_.emplace_back();
    chunk.keys.reserve(room);
    if (window_.sessions) chunk.starts.reserve(room);
    if (by_time) chunk.lasts.reserve(room);
    chunk.cells.reserve(room * width_);
  }
  Chunk& chunk = chunks_.back();
  chunk.keys.insert(chunk.keys.end(), batch.keys, batch.keys + batch.size);
  if (by_time) chunk.lasts.insert(chunk.lasts.end(), batch.positions, batch.positions + batch.size);
  if (batch.type == &kTupleType<Cell>) {
    const auto cells = batch.tuples_as<Cell>();
    chunk.cells.insert(chunk.cells.end(), cells.begin(), cells.end());
  }
  take_cells<Cells>(batch, chunk);
  take_cells<Session<Cell>>(batch, chunk);
  take_cells<Session<Cells>>(batch, chunk);
  if (results_of_key_.size() < batch.key_limit) results_of_key_.resize(batch.key_limit);
  for (std::size_t row = 0; row < batch.size; ++row) ++results_of_key_[batch.keys[row]];
  size_ += batch.size;
}

void SortedResults::touch_pages(const Destination& to, const Poll& poll) const {
  for (std::size_t first = 0; first < size_; first += kPlacesInPage) {
    if (first % kLargestChunk == kLargestChunk - kPlacesInPage) poll();
    to.keys[first] = 0;
    to.starts[first] = 0;
    for (const Destination::Column& column : to.columns) column.values[first] = 0;
    if (to.ends != nullptr) to.ends[first] = 0;
    if (to.rows != nullptr) to.rows[first] = 0;
  }
}

void SortedResults::move_to(const Destination& to, const Poll& poll) {
  std::vector<std::size_t> next_of_key(results_of_key_.size());
  std::exclusive_scan(results_of_key_.begin(), results_of_key_.end(), next_of_key.begin(),
                      std::size_t{0});
  // The first chunk alone can touch every page of the destination, and so hold up `poll` for
  // seconds.
  touch_pages(to, poll);
  for (KeyId key = 0; key < next_of_key.size(); ++key) {
    std::fill_n(to.keys + next_of_key[key], results_of_key_[key], key);
    if (window_.axis == Axis::time) continue;
    Position* const starts = to.starts + next_of_key[key];
    const auto count = static_cast<Position>(results_of_key_[key]);
    const Position slide = window_.slide;
    for (Position number = 0; number < count; ++number) starts[number] = number * slide;
  }
  for (Chunk& stored : chunks_) {
    if (stored.keys.capacity() >= kLargestChunk) poll();
    const Chunk chunk = std::move(stored);
    for (std::size_t row = 0; row < chunk.keys.size(); ++row) {
      const std::size_t place = next_of_key[chunk.keys[row]]++;
      const Cell* cell = &chunk.cells[row * width_];
      if (window_.sessions) {
        to.starts[place] = chunk.starts[row];
        to.ends[place] = chunk.lasts[row] + 1;
      } else if (!chunk.lasts.empty()) {
        to.starts[place] = chunk.lasts[row] + 1 - window_.length;
      }
      if (to.rows != nullptr) to.rows[place] = cell->rows();
      for (const Destination::Column& column : to.columns) {
        const MaybeInteger bits = (cell++)->integer();
        column.values[place] = bits.value;
        if (column.present != nullptr) column.present[place] = bits.present;
      }
    }
  }
}

}  // namespace headrace::detail
