#include "headrace/graph/message.hpp"

#include <algorithm>
#include <new>

namespace headrace::detail {
namespace {

/// Stands for the tuples of a message that has no rows.
constexpr const TupleType& kNoTuples = kTupleType<std::byte>;

struct CopyAll {
  template <class T>
  void operator()(void* to, const T* from, std::size_t count) const {
    TupleOperations<T>::copy(to, from, count);
  }
  void tuples(void* to, const Batch& batch, std::size_t count) const {
    batch.type->copy(to, batch.tuples, count);
  }
};

struct CopyChosen {
  const RowIndex* rows;

  template <class T>
  void operator()(void* to, const T* from, std::size_t count) const {
    TupleOperations<T>::gather(to, from, rows, count);
  }
  void tuples(void* to, const Batch& batch, std::size_t count) const {
    batch.type->gather(to, batch.tuples, rows, count);
  }
};

}  // namespace

/// Offsets from the header's start. Columns go from the widest to the narrowest, then the tuples.
struct Message::Layout {
  static constexpr std::size_t kStamps = sizeof(Message);

  Layout(const TupleType& type, std::size_t size, bool stamped, bool positioned, bool keyed)
      : alignment(std::max<std::size_t>(type.alignment, alignof(Message))),
        positions(kStamps + (stamped ? size * sizeof(Stamp) : 0)),
        keys(positions + (positioned ? size * sizeof(Position) : 0)),
        tuples((keys + (keyed ? size * sizeof(KeyId) : 0) + alignment - 1) & ~(alignment - 1)),
        bytes(tuples + size * type.size) {}

  std::size_t alignment;
  std::size_t positions;
  std::size_t keys;
  std::size_t tuples;
  std::size_t bytes;
};

static_assert(sizeof(Message) == 48);

inline Message::Layout Message::layout() const noexcept {
  return {*type_, size_, has_stamps_, has_positions_, has_keys_};
}

template <class Copier>
Message* Message::make(const Batch& batch, std::size_t size, Allocator& allocator, Copier copier) {
  const bool stamped = batch.stamps != nullptr && size > 1;
  const Layout layout(*batch.type, size, stamped, batch.positions != nullptr,
                      batch.keys != nullptr);
  auto* start = static_cast<std::byte*>(allocator.allocate(layout.bytes, layout.alignment));
  try {
    copier.tuples(start + layout.tuples, batch, size);
  } catch (...) {
    allocator.deallocate(start, layout.bytes, layout.alignment);
    throw;
  }
  auto* message = new (start) Message;
  message->type_ = batch.type;
  message->stamp_ = batch.stamp;
  message->size_ = static_cast<std::uint32_t>(size);
  message->key_limit_ = batch.key_limit;
  message->has_stamps_ = stamped;
  message->has_positions_ = batch.positions != nullptr;
  message->has_keys_ = batch.keys != nullptr;
  if (batch.stamps != nullptr) {
    copier(stamped ? static_cast<void*>(start + Layout::kStamps) : &message->stamp_, batch.stamps,
           size);
  }
  if (batch.positions != nullptr) copier(start + layout.positions, batch.positions, size);
  if (batch.keys != nullptr) copier(start + layout.keys, batch.keys, size);
  return message;
}

Message* Message::copy_of(const Batch& batch, Allocator& allocator) {
  return make(batch, batch.size, allocator, CopyAll{});
}

Message* Message::copy_of(const Batch& batch, std::span<const RowIndex> rows,
                          Allocator& allocator) {
  return make(batch, rows.size(), allocator, CopyChosen{rows.data()});
}

Message* Message::signal(Kind kind, Position watermark, Stamp stamp, Allocator& allocator) {
  auto* message = new (allocator.allocate(sizeof(Message), alignof(Message))) Message;
  message->type_ = &kNoTuples;
  message->stamp_ = stamp;
  message->watermark_ = watermark;
  message->kind_ = kind;
  return message;
}

void Message::release(Allocator& allocator) noexcept {
  // Release orders our reads before the free; acquire orders the free after everyone else's reads.
  if (shared_ && owners_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  const Layout parts = layout();
  if (type_->destroy != nullptr) {
    type_->destroy(reinterpret_cast<std::byte*>(this) + parts.tuples, size_);
  }
  allocator.deallocate(this, parts.bytes, parts.alignment);
}

Batch Message::rows() const noexcept {
  const Layout parts = layout();
  const auto* start = reinterpret_cast<const std::byte*>(this);
  return {.type = type_,
          .tuples = start + parts.tuples,
          .keys = has_keys_ ? reinterpret_cast<const KeyId*>(start + parts.keys) : nullptr,
          .positions =
              has_positions_ ? reinterpret_cast<const Position*>(start + parts.positions) : nullptr,
          .stamps = has_stamps_ ? reinterpret_cast<const Stamp*>(start + Layout::kStamps) : nullptr,
          .size = size_,
          .key_limit = key_limit_,
          .stamp = stamp_};
}

}  // namespace headrace::detail
