#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "headrace/graph/batch.hpp"
#include "headrace/memory/allocator.hpp"

namespace headrace::detail {

enum class MessageKind : std::uint8_t { rows, watermark, barrier };

/// What a message is to hold: `size` rows of a batch, or a signal.
struct Contents {
  const Batch& batch;
  std::size_t size = 0;
  const RowIndex* chosen = nullptr;  ///< null for the batch's first rows
  MessageKind kind = MessageKind::rows;
  Position watermark = 0;

  /// A lone row's stamp fits in the header.
  [[nodiscard]] bool has_stamps() const noexcept { return batch.stamps != nullptr && size > 1; }
};

/// What crosses a channel: this header and the columns of a batch, in one allocation with no
/// unused room. One keyed `double` fills 64 bytes.
class Message {
 public:
  /// Offsets from the header's start. Columns go from the widest to the narrowest, then the tuples.
  struct Layout {
    Layout(const TupleType& type, std::size_t size, bool stamped, bool positioned, bool keyed)
        : alignment(std::max<std::size_t>(type.alignment, alignof(Message))),
          positions(sizeof(Message) + (stamped ? size * sizeof(Stamp) : 0)),
          keys(positions + (positioned ? size * sizeof(Position) : 0)),
          keys_end(keys + (keyed ? size * sizeof(KeyId) : 0)),
          bytes(((keys_end + alignment - 1) & ~(alignment - 1)) + size * type.size) {}

    explicit Layout(const Contents& contents)
        : Layout(*contents.batch.type, contents.size, contents.has_stamps(),
                 contents.batch.positions != nullptr, contents.batch.keys != nullptr) {}

    std::size_t alignment;
    std::size_t positions;
    std::size_t keys;
    std::size_t keys_end;
    std::size_t bytes;  ///< if the header has `alignment`; else up to that much more
  };

  /// Fills the room that follows it, as `layout` says.
  [[gnu::always_inline]] Message(const Contents& contents, const Layout& layout)
      : type_(contents.batch.type),
        stamp_(contents.batch.stamp),
        watermark_(contents.watermark),
        size_(static_cast<std::uint32_t>(contents.size)),
        key_limit_(contents.batch.key_limit),
        kind_(contents.kind),
        has_keys_(contents.batch.keys != nullptr),
        has_positions_(contents.batch.positions != nullptr),
        has_stamps_(contents.has_stamps()) {
    const Batch& batch = contents.batch;
    if (batch.stamps != nullptr) {
      copy_column(contents.has_stamps() ? at(sizeof(Message)) : &stamp_, batch.stamps, contents);
    }
    if (batch.positions != nullptr) copy_column(at(layout.positions), batch.positions, contents);
    if (batch.keys != nullptr) copy_column(at(layout.keys), batch.keys, contents);
    if (contents.chosen != nullptr) {
      batch.type->gather(tuples(layout), batch.tuples, contents.chosen, contents.size);
    } else {
      batch.type->copy(tuples(layout), batch.tuples, contents.size);
    }
  }

  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  ~Message() {
    if (type_->destroy != nullptr) type_->destroy(tuples(layout()), size_);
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
      message->is_multicast_ = true;
      message->owners_.store(static_cast<std::uint16_t>(receivers), std::memory_order_relaxed);
    }
    return message;
  }

  /// Gives up one receiver's share. The last one frees the message.
  void release(Allocator& allocator) noexcept {
    // Release orders our reads before the free; acquire orders the free after the others' reads.
    if (is_multicast_ && owners_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    const Layout parts = layout();
    this->~Message();
    allocator.deallocate(this, parts.bytes, parts.alignment);
  }

  [[nodiscard]] MessageKind kind() const noexcept { return kind_; }
  [[nodiscard]] Position watermark() const noexcept { return watermark_; }
  [[nodiscard]] Stamp stamp() const noexcept { return stamp_; }

  [[nodiscard]] Batch rows() const noexcept {
    const Layout parts = layout();
    return {.type = type_,
            .tuples = tuples(parts),
            .keys = column<KeyId>(has_keys_, parts.keys),
            .positions = column<Position>(has_positions_, parts.positions),
            .stamps = column<Stamp>(has_stamps_, sizeof(Message)),
            .size = size_,
            .key_limit = key_limit_,
            .stamp = stamp_};
  }

 private:
  template <class T>
  static void copy_column(void* to, const T* from, const Contents& contents) {
    if (contents.chosen != nullptr) {
      TupleOperations<T>::gather(to, from, contents.chosen, contents.size);
    } else {
      TupleOperations<T>::copy(to, from, contents.size);
    }
  }

  [[nodiscard]] Layout layout() const noexcept {
    return {*type_, size_, has_stamps_, has_positions_, has_keys_};
  }

  /// By way of a number, since the columns lie beyond what the compiler takes for this object.
  [[nodiscard]] void* at(std::size_t offset) const noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(this) + offset);
  }

  [[nodiscard]] void* tuples(const Layout& layout) const noexcept {
    const auto address = reinterpret_cast<std::uintptr_t>(at(layout.keys_end));
    return at(layout.keys_end + (-address & (layout.alignment - 1)));
  }

  template <class T>
  [[nodiscard]] const T* column(bool present, std::size_t offset) const noexcept {
    return present ? static_cast<const T*>(at(offset)) : nullptr;
  }

  const TupleType* type_;
  Stamp stamp_;
  Position watermark_;
  std::uint32_t size_;
  KeyId key_limit_;
  std::atomic<std::uint16_t> owners_{1};
  MessageKind kind_;
  bool is_multicast_ = false;
  bool has_keys_;
  bool has_positions_;
  bool has_stamps_;
};

static_assert(sizeof(Message) == 48);

struct MessageReleaser {
  Allocator* allocator;
  void operator()(Message* message) const noexcept { message->release(*allocator); }
};

/// One receiver's share of a wrapped message.
using OwnedMessage = std::unique_ptr<Message, MessageReleaser>;

}  // namespace headrace::detail
