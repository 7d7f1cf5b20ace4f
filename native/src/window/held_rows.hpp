#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/graph/node.hpp"
#include "headrace/memory/slab.hpp"

namespace headrace::detail {

/// A copy of one row, of a type known only at run time.
struct HeldRow {
  Position position;
  std::uint64_t arrival;
  void* tuple;
  Stamp stamp;
  KeyId key;
};

/// The earliest row first.
using RowHeap = std::vector<HeldRow>;

/// Keeps rows that must wait, and gathers those that may go into batches.
class HeldRows {
 public:
  explicit HeldRows(Output& out) : out_(out) {}
  HeldRows(const HeldRows&) = delete;
  HeldRows& operator=(const HeldRows&) = delete;
  ~HeldRows() { destroy_outgoing(); }

  /// Must come before the rows of `batch` are held or passed.
  void expect(const Batch& batch);

  void hold(RowHeap& heap, const Batch& batch, std::size_t row);

  /// Sends a row that need not wait, behind those that were released before it.
  void pass(const Batch& batch, std::size_t row) {
    append(batch.key_at(row), batch.positions[row], batch.tuple_at(row), batch.stamp_at(row));
  }

  /// Sends the earliest row of `heap`, with `stamp`.
  void release(RowHeap& heap, Stamp stamp);

  void discard(RowHeap& heap) noexcept;
  void flush();

 private:
  static constexpr std::size_t kOutgoingRows = 1024;

  void append(KeyId key, Position position, const void* tuple, Stamp stamp);
  void free(const HeldRow& row) noexcept;
  void destroy_outgoing() noexcept;

  Output& out_;
  SlabResource copies_;
  std::pmr::monotonic_buffer_resource outgoing_memory_;
  const TupleType* type_ = nullptr;
  KeyId key_limit_ = 1;
  std::uint64_t arrivals_ = 0;
  std::byte* tuples_ = nullptr;
  std::vector<KeyId> keys_;
  std::vector<Position> positions_;
  std::vector<Stamp> stamps_;
};

}  // namespace headrace::detail
