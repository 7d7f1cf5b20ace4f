#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

#include "headrace/graph/batch.hpp"
#include "headrace/memory/allocator.hpp"

namespace headrace::detail {

enum class MessageKind : std::uint8_t { rows, watermark, barrier, lap };

inline std::size_t message_alignment(const TupleType& type) noexcept {
  return std::max<std::size_t>(type.alignment, alignof(void*));
}

/// What a message is to hold: `size` rows of a batch. A signal's one row is its time or lap.
struct Contents {
  static Contents of(const Batch& batch, std::size_t size, const RowIndex* chosen = nullptr) {
    return {.batch = batch,
            .size = size,
            .chosen = chosen,
            .alignment = message_alignment(*batch.type),
            .has_keys = batch.keys != nullptr,
            .has_positions = batch.positions != nullptr,
            .has_stamps = batch.stamps != nullptr,
            .has_one_stamp = static_cast<bool>(batch.stamp)};
  }

  const Batch& batch;
  std::size_t size = 0;
  const RowIndex* chosen = nullptr;  ///< null for the batch's first rows
  std::size_t alignment = 0;
  bool has_keys = false;
  bool has_positions = false;
  bool has_stamps = false;
  bool has_one_stamp = false;  ///< for all rows; a message that is not sampled has no room for one
  MessageKind kind = MessageKind::rows;
  bool is_draft = false;  ///< the rows are left blank; see `Draft`
};

/// What crosses a channel: this header and the columns of a batch, in one allocation.
///
/// The header is small so that a 64-byte tuple takes at most 120 bytes even with a shared pointer's
/// counts. Above that, glibc locks to free another thread's block, and a comparison of ownership
/// schemes would measure that lock.
class Message {
 public:
  /// The keys follow the header. Then come the stamps, the positions and the tuples, with no gap
  /// between them, so that the header need hold only one offset. In a `Draft`, the header is
  /// followed by the number of rows that the columns have room for.
  struct Layout {
    [[gnu::always_inline]] explicit Layout(const Contents& contents)
        : alignment(contents.alignment),
          tuples(align_up(
              sizeof(Message) + (contents.is_draft ? sizeof(std::uint32_t) : 0) +
                  (contents.has_keys ? contents.size * sizeof(KeyId) : 0) +
                  (contents.has_stamps ? contents.size : std::size_t{contents.has_one_stamp}) *
                      sizeof(Stamp) +
                  (contents.has_positions ? contents.size * sizeof(Position) : 0),
              alignment)),
          bytes(tuples + contents.size * contents.batch.type->size) {}

    /// For a header that is at `start`, and so may be less aligned than its tuples.
    [[nodiscard]] Layout placed_at(const void* start) const noexcept {
      const auto address = reinterpret_cast<std::uintptr_t>(start);
      Layout placed = *this;
      placed.tuples = align_up(address + tuples, alignment) - address;
      return placed;
    }

    std::size_t alignment;
    std::size_t tuples;
    std::size_t bytes;
  };

  /// Fills the room that follows it, as `layout` says.
  [[gnu::always_inline]] Message(const Contents& contents, const Layout& layout)
      : type_(contents.batch.type),
        size_(static_cast<std::uint32_t>(contents.size)),
        key_limit_(contents.batch.key_limit),
        tuples_at_(static_cast<std::uint32_t>(layout.tuples)),
        kind_(contents.kind),
        flags_(flags_of(contents)) {
    const Batch& batch = contents.batch;
    const std::size_t positions =
        layout.tuples - (contents.has_positions ? contents.size * sizeof(Position) : 0);
    if (contents.has_stamps) {
      copy_column(at(positions - contents.size * sizeof(Stamp)), batch.stamps, contents);
    } else if (contents.has_one_stamp) {
      new (at(positions - sizeof(Stamp))) Stamp(batch.stamp);
    }
    if (contents.is_draft) {
      flags_ |= kDraft;
      new (at(sizeof(Message))) std::uint32_t(size_);
      return;
    }
    if (contents.has_keys) copy_column(at(sizeof(Message)), batch.keys, contents);
    if (contents.has_positions) copy_column(at(positions), batch.positions, contents);
    if (contents.chosen != nullptr) {
      batch.type->gather(at(layout.tuples), batch.tuples, contents.chosen, contents.size);
    } else if (contents.size == 1 && batch.type->plain_words != 0) {
      copy_words(at(layout.tuples), batch.tuples, batch.type->plain_words);
    } else {
      batch.type->copy(at(layout.tuples), batch.tuples, contents.size);
    }
  }

  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  ~Message() {
    if (type_->destroy != nullptr) type_->destroy(at(tuples_at_), size_);
  }

  /// The wrapper of Torquati et al. (2017), section 4.1: each of `receivers` must call `release`.
  [[gnu::always_inline]] static Message* wrap(const Contents& contents, std::size_t receivers,
                                              Allocator& allocator) {
    const Layout layout(contents);
    void* room = allocator.allocate(layout.bytes, layout.alignment);
    Message* message = nullptr;
    try {
      message = new (room) Message(contents, layout);
    } catch (...) {
      allocator.deallocate(room, layout.bytes, layout.alignment);
      throw;
    }
    if (receivers > 1) {
      message->flags_ |= kMulticast;
      message->owners_.store(static_cast<std::uint16_t>(receivers), std::memory_order_relaxed);
    }
    return message;
  }

  /// Gives up one receiver's share. The last one frees the message.
  void release(Allocator& allocator) noexcept {
    // Release orders our reads before the free; acquire orders the free after the others' reads.
    if (has(kMulticast) && owners_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    const TupleType& type = *type_;
    const std::size_t size = bytes();
    this->~Message();
    allocator.deallocate(this, size, message_alignment(type));
  }

  /// For a `Draft`.
  void keep_first(std::size_t rows) noexcept { size_ = static_cast<std::uint32_t>(rows); }

  [[nodiscard]] MessageKind kind() const noexcept { return kind_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return tuples_at_ + room() * type_->size; }

  [[nodiscard]] Batch rows() const noexcept {
    Batch batch{.type = type_, .tuples = at(tuples_at_), .size = size_, .key_limit = key_limit_};
    if (has(kKeys)) batch.keys = static_cast<const KeyId*>(at(sizeof(Message)));
    std::size_t offset = tuples_at_;
    if (has(kPositions)) {
      offset -= room() * sizeof(Position);
      batch.positions = static_cast<const Position*>(at(offset));
    }
    if (has(kOneStamp | kStamps | kDraft)) [[unlikely]] {
      const auto* end = static_cast<const Stamp*>(at(offset));
      if (has(kOneStamp)) batch.stamp = *(end - 1);
      if (has(kStamps)) batch.stamps = end - size_;
      if (has(kOneStamp)) offset -= sizeof(Stamp);
      if (has(kDraft)) batch.keys = static_cast<const KeyId*>(at(offset)) - room();
    }
    return batch;
  }

 private:
  static constexpr unsigned kMulticast = 1;
  static constexpr unsigned kKeys = 2;
  static constexpr unsigned kPositions = 4;
  static constexpr unsigned kOneStamp = 8;
  static constexpr unsigned kStamps = 16;
  static constexpr unsigned kDraft = 32;

  [[nodiscard]] bool has(unsigned flags) const noexcept { return (flags_ & flags) != 0; }

  [[nodiscard]] std::size_t room() const noexcept {
    if (has(kDraft)) [[unlikely]] {
      return *static_cast<const std::uint32_t*>(at(sizeof(Message)));
    }
    return size_;
  }

  [[gnu::always_inline]] static std::uint8_t flags_of(const Contents& contents) noexcept {
    unsigned flags = (contents.has_keys ? kKeys : 0) | (contents.has_positions ? kPositions : 0);
    if (contents.has_stamps) {
      flags |= contents.size == 1 ? kOneStamp : kStamps;
    } else if (contents.has_one_stamp) {
      flags |= kOneStamp;
    }
    return static_cast<std::uint8_t>(flags);
  }

  template <class T>
  static void copy_column(void* to, const T* from, const Contents& contents) {
    if (contents.chosen != nullptr) {
      TupleOperations<T>::gather(to, from, contents.chosen, contents.size);
    } else {
      TupleOperations<T>::copy(to, from, contents.size);
    }
  }

  /// From 1 to 8 words, as two moves that may overlap.
  [[gnu::always_inline]] static void copy_words(void* to, const void* from,
                                                std::size_t words) noexcept {
    const auto copy_ends = [&](auto half) {
      const std::size_t last = 8 * words - half;
      std::memcpy(to, from, half);
      std::memcpy(static_cast<std::byte*>(to) + last, static_cast<const std::byte*>(from) + last,
                  half);
    };
    if (words >= 4) {
      copy_ends(std::integral_constant<std::size_t, 32>());
    } else if (words >= 2) {
      copy_ends(std::integral_constant<std::size_t, 16>());
    } else {
      std::memcpy(to, from, 8);
    }
  }

  static std::size_t align_up(std::size_t offset, std::size_t alignment) noexcept {
    return (offset + alignment - 1) & ~(alignment - 1);
  }

  /// By way of a number, since the columns lie beyond what the compiler takes for this object.
  [[nodiscard]] void* at(std::size_t offset) const noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(this) + offset);
  }

  const TupleType* type_;
  std::uint32_t size_;
  KeyId key_limit_;
  std::uint32_t tuples_at_;
  std::atomic<std::uint16_t> owners_{1};
  MessageKind kind_;
  std::uint8_t flags_;
};

static_assert(sizeof(Message) == 24);

struct MessageReleaser {
  Allocator* allocator;
  void operator()(Message* message) const noexcept { message->release(*allocator); }
};

/// One receiver's share of a wrapped message.
using OwnedMessage = std::unique_ptr<Message, MessageReleaser>;

}  // namespace headrace::detail
