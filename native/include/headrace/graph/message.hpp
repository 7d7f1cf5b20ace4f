#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "headrace/graph/batch.hpp"
#include "headrace/memory/allocator.hpp"

namespace headrace::detail {

/// What crosses a channel: this header and the columns of a batch, in one allocation with no
/// unused room. One keyed `double` fills 64 bytes.
class Message {
 public:
  enum class Kind : std::uint8_t { rows, watermark, barrier };

  static Message* copy_of(const Batch& batch, Allocator& allocator);
  static Message* copy_of(const Batch& batch, std::span<const RowIndex> rows, Allocator& allocator);
  static Message* signal(Kind kind, Position watermark, Stamp stamp, Allocator& allocator);

  /// Presets the count of receivers, before the first of them can see the message.
  void share_among(std::size_t receivers) noexcept {
    shared_ = receivers > 1;
    owners_.store(static_cast<std::uint16_t>(receivers), std::memory_order_relaxed);
  }

  /// Gives up one receiver's share. The last one frees the message.
  void release(Allocator& allocator) noexcept;

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  [[nodiscard]] Position watermark() const noexcept { return watermark_; }
  [[nodiscard]] Stamp stamp() const noexcept { return stamp_; }
  [[nodiscard]] Batch rows() const noexcept;

 private:
  struct Layout;

  Message() = default;

  template <class Copier>
  static Message* make(const Batch& batch, std::size_t size, Allocator& allocator, Copier copier);

  [[nodiscard]] Layout layout() const noexcept;

  const TupleType* type_ = nullptr;
  Stamp stamp_;
  Position watermark_ = 0;
  std::uint32_t size_ = 0;
  KeyId key_limit_ = 1;
  std::atomic<std::uint16_t> owners_{1};
  Kind kind_ = Kind::rows;
  bool shared_ = false;
  bool has_keys_ = false;
  bool has_positions_ = false;
  bool has_stamps_ = false;
};

struct MessageReleaser {
  Allocator* allocator;
  void operator()(Message* message) const noexcept { message->release(*allocator); }
};

/// One receiver's share of a message.
using OwnedMessage = std::unique_ptr<Message, MessageReleaser>;

}  // namespace headrace::detail
