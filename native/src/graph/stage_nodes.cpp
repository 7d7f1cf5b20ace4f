#include "headrace/graph/stage_nodes.hpp"

namespace headrace::detail {
namespace {

template <class T>
const T* chosen_from(const T* column, std::span<const RowIndex> rows, std::vector<T>& room) {
  if (column == nullptr) return nullptr;
  if (room.size() < rows.size()) room.resize(rows.size());
  T* next = room.data();
  for (const RowIndex row : rows) *next++ = column[row];
  return room.data();
}

}  // namespace

Batch ChosenColumns::of(Batch batch, std::span<const RowIndex> rows) {
  batch.keys = chosen_from(batch.keys, rows, keys_);
  batch.positions = chosen_from(batch.positions, rows, positions_);
  batch.stamps = chosen_from(batch.stamps, rows, stamps_);
  return batch;
}

}  // namespace headrace::detail
