#include "held_rows.hpp"

namespace headrace::detail {
namespace {

constexpr auto is_later = [](const HeldRow& first, const HeldRow& second) {
  return std::pair(first.position, first.arrival) > std::pair(second.position, second.arrival);
};

}  // namespace

void HeldRows::expect(const Batch& batch) {
  key_limit_ = std::max(key_limit_, batch.key_limit);
  if (type_ != nullptr) return;
  // With room reserved, append() cannot fail between making a tuple and counting it.
  keys_.reserve(kOutgoingRows);
  positions_.reserve(kOutgoingRows);
  stamps_.reserve(kOutgoingRows);
  tuples_ = static_cast<std::byte*>(
      outgoing_memory_.allocate(kOutgoingRows * batch.type->size, batch.type->alignment));
  type_ = batch.type;
}

void HeldRows::hold(RowHeap& heap, const Batch& batch, std::size_t row) {
  if (heap.size() == heap.capacity()) heap.reserve(2 * heap.size() + 1);
  // If the copy throws, its block goes with the slab.
  void* tuple = copies_.allocate(type_->size, type_->alignment);
  type_->copy(tuple, batch.tuple_at(row), 1);
  heap.push_back({.position = batch.positions[row],
                  .arrival = arrivals_++,
                  .tuple = tuple,
                  .stamp = batch.stamp_at(row),
                  .key = batch.key_at(row)});
  std::ranges::push_heap(heap, is_later);
}

void HeldRows::release(RowHeap& heap, Stamp stamp) {
  const HeldRow row = heap.front();
  append(row.key, row.position, row.tuple, stamp);
  std::ranges::pop_heap(heap, is_later);
  heap.pop_back();
  free(row);
}

void HeldRows::discard(RowHeap& heap) noexcept {
  for (const HeldRow& row : heap) free(row);
  heap.clear();
}

void HeldRows::append(KeyId key, Position position, const void* tuple, Stamp stamp) {
  if (keys_.size() == kOutgoingRows) flush();
  type_->copy(tuples_ + keys_.size() * type_->size, tuple, 1);
  keys_.push_back(key);
  positions_.push_back(position);
  stamps_.push_back(stamp);
}

void HeldRows::flush() {
  if (keys_.empty()) return;
  const Stamp first = stamps_.front();
  const bool one_stamp = std::ranges::all_of(
      stamps_, [first](Stamp stamp) { return stamp.due == first.due && stamp.sent == first.sent; });
  out_.send({.type = type_,
             .tuples = tuples_,
             .keys = keys_.data(),
             .positions = positions_.data(),
             .stamps = one_stamp ? nullptr : stamps_.data(),
             .size = static_cast<std::uint32_t>(keys_.size()),
             .key_limit = key_limit_,
             .stamp = first});
  destroy_outgoing();
}

void HeldRows::free(const HeldRow& row) noexcept {
  if (type_->destroy != nullptr) type_->destroy(row.tuple, 1);
  copies_.deallocate(row.tuple, type_->size, type_->alignment);
}

void HeldRows::destroy_outgoing() noexcept {
  if (type_ != nullptr && type_->destroy != nullptr) type_->destroy(tuples_, keys_.size());
  keys_.clear();
  positions_.clear();
  stamps_.clear();
}

}  // namespace headrace::detail
