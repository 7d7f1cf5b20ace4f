#include "trial/lap.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>
#include <stdexcept>
#include <utility>

namespace headrace::detail {
namespace {

constexpr Position kWidestSpan = Position{1} << 61;
constexpr Position kMostRowsToFill = 2'000'000'000;

template <class T>
std::vector<T> entries_at(std::span<const T> column, std::span<const RowIndex> rows) {
  std::vector<T> chosen(column.empty() ? 0 : rows.size());
  for (std::size_t index = 0; index < chosen.size(); ++index) chosen[index] = column[rows[index]];
  return chosen;
}

std::shared_ptr<const void> copies_of(const Lap& lap, std::span<const RowIndex> rows) {
  const TupleType& type = *lap.type;
  const std::align_val_t alignment{type.alignment};
  const std::shared_ptr<void> room(
      ::operator new(rows.size() * type.size, alignment),
      [alignment](void* bytes) { ::operator delete(bytes, alignment); });
  type.gather(room.get(), lap.tuples.data(), rows.data(), rows.size());
  return {room.get(), [room, destroy = type.destroy, count = rows.size()](void* tuples) {
            if (destroy != nullptr) destroy(tuples, count);
          }};
}

}  // namespace

void Lap::set_times(std::span<const Position> all) {
  times = all;
  if (times.empty()) return;
  const auto [earliest, latest] = std::ranges::minmax(times);
  Position span = 0;
  if (__builtin_sub_overflow(latest, earliest, &span) || span > kWidestSpan) {
    throw std::invalid_argument("the input's times span more than 2^61 units");
  }
  time_shift = span + std::max<Position>(span / std::max<Position>(std::ssize(times) - 1, 1), 1);
}

RowsByKey Lap::rows_by_key() const {
  const auto count = static_cast<RowIndex>(rows());
  std::vector<RowIndex> counts(key_count);
  for (RowIndex row = 0; row < count; ++row) {
    if (key_of(row) != kFilteredOut) ++counts[key_of(row)];
  }
  RowsByKey rows_of_key(key_count);
  for (KeyId key = 0; key < key_count; ++key) rows_of_key[key].reserve(counts[key]);
  for (RowIndex row = 0; row < count; ++row) {
    if (key_of(row) != kFilteredOut) rows_of_key[key_of(row)].push_back(row);
  }
  return rows_of_key;
}

void Lap::copy_tuples(std::byte* to, std::span<const RowIndex> chosen, std::int64_t lap) const {
  const std::size_t size = type->size;
  const std::byte* const from = tuples.data();
  // A key's rows lie far apart, so each misses the cache. Here many do so at once.
  for (const RowIndex row : chosen) __builtin_prefetch(from + (row * size), 0, 2);
  type->gather(to, from, chosen.data(), chosen.size());
  if (!time_offset) return;
  for (const RowIndex row : chosen) {
    const Position time = times[row] + time_shift_of(lap, time_shift);
    std::memcpy(to + *time_offset, &time, sizeof time);
    to += size;
  }
}

double Lap::tuples_within_range() const noexcept {
  return static_cast<double>(kWidestSpan) / static_cast<double>(std::max<Position>(time_shift, 1)) *
         static_cast<double>(rows());
}

void Lap::check() const {
  const auto fits = [this](auto column) { return column.empty() || column.size() == rows(); };
  const auto unknown = [this](KeyId key) { return key >= key_count && key != kFilteredOut; };
  if (rows() == 0 || !fits(keys) || !fits(times) || std::ranges::any_of(keys, unknown)) {
    throw std::invalid_argument("the input's columns are empty or do not agree");
  }
  if (rows() > std::numeric_limits<RowIndex>::max()) {
    throw std::invalid_argument("the input has more than 2^32 rows; use a part of it");
  }
}

Position time_shift_of(std::int64_t lap, Position shift) {
  Position product = 0;
  if (__builtin_mul_overflow(lap, shift, &product) || std::abs(product) > 2 * kWidestSpan) {
    throw std::overflow_error(
        "so many laps of the input carry its times past 64 bits; run fewer tuples");
  }
  return product;
}

Position rows_to_fill(KeyId key, KeyId key_count, const WindowSpec& window) {
  const Position stages = std::min(window.slide, window.length);
  const Position stage = std::cmp_less(key_count, stages) ? stages / key_count * key : key % stages;
  return std::min(window.length - 1 - stage, kMostRowsToFill / key_count);
}

SplitLap::SplitLap(const Lap& whole, std::size_t sources, bool by_key, const WindowSpec& window)
    : parts_(sources, whole) {
  if (sources == 1) return;
  storage_.resize(sources);
  std::vector<std::vector<RowIndex>> rows_of_source(sources);
  std::optional<Position> latest;
  std::size_t source_of_latest = 0;
  for (std::size_t row = 0; row < whole.rows(); ++row) {
    const bool is_kept = whole.key_of(row) != kFilteredOut;
    std::size_t source = (by_key && is_kept ? whole.key_of(row) : row) % sources;
    if (is_kept && window.axis == Axis::time) {
      const Position time = whole.times[row];
      if (!latest || time > *latest) {
        latest = time;
        source_of_latest = source;
      } else if (*latest - time > window.lateness) {
        source = source_of_latest;  // which has seen the row that makes this one late
      }
    }
    rows_of_source[source].push_back(static_cast<RowIndex>(row));
  }
  for (std::size_t source = 0; source < sources; ++source) {
    const std::vector<RowIndex>& rows = rows_of_source[source];
    const Storage& part = storage_[source] = {.tuples = copies_of(whole, rows),
                                              .keys = entries_at(whole.keys, rows),
                                              .times = entries_at(whole.times, rows)};
    parts_[source].tuples = {static_cast<const std::byte*>(part.tuples.get()),
                             rows.size() * whole.type->size};
    parts_[source].keys = part.keys;
    parts_[source].times = part.times;
  }
}

}  // namespace headrace::detail
