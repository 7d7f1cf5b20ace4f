#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>

#include "headrace/channel/channel.hpp"
#include "message.hpp"

namespace headrace::detail {

/// One plain tuple of 8 bytes.
struct alignas(8) Slot {
  std::array<std::byte, 8> bytes;
};

/// The channel of `allocator=slots`. A lone row that fits lies in the ring itself, with its key in
/// an array beside it, so that it needs no message, and its receiver reads many rows as one batch.
/// A second ring has a mark for each slot that is not just one more row like the last.
class SlotChannel : public Channel<Slot> {
 public:
  SlotChannel(std::size_t capacity, Doorbell& item_bell, Doorbell& room_bell, Allocator& allocator)
      : Channel(capacity, item_bell, room_bell),
        allocator_(allocator),
        // A run keeps its slots until it has been processed.
        longest_run_(std::clamp<std::size_t>(capacity / 4, 1, kLongestRun)),
        key_mask_(std::bit_ceil(capacity) - 1),
        keys_(key_mask_ + 1),
        marks_(capacity) {}

  SlotChannel(const SlotChannel&) = delete;
  SlotChannel& operator=(const SlotChannel&) = delete;

  /// Frees the messages that were never delivered.
  ~SlotChannel() {
    for (Mark mark; marks_.try_pop(mark);) {
      if (mark.message != nullptr) mark.message->release(allocator_);
    }
  }

  static bool fits(const Batch& rows) noexcept {
    return rows.type->plain_words == 1 && rows.positions == nullptr;
  }

  /// For the sender: whether `rows`, which fit, can follow the last row with no mark.
  [[nodiscard]] bool continues_run(const Batch& rows) const noexcept {
    return rows.stamps == nullptr && !rows.stamp && Form::of(rows) == sent_form_;
  }

  /// Sends a row that fits. Needs room.
  void send_row(const Batch& rows, std::size_t row) noexcept {
    if (!continues_run(rows)) [[unlikely]] {
      sent_form_ = Form::of(rows);
      marks_.push({.slot = sent(), .form = sent_form_, .stamp = rows.stamp_at(row)});
    }
    if (rows.keys != nullptr) {
      prefetch_for_writing(&keys_[(sent() + longest_run_ / 4) & key_mask_]);
      keys_[sent() & key_mask_] = rows.keys[row];
    }
    Slot slot;
    std::memcpy(&slot, static_cast<const std::byte*>(rows.tuples) + row * sizeof slot, sizeof slot);
    send_into_room(slot);
  }

  /// Needs room.
  void send_message(Message* message) noexcept {
    marks_.push({.slot = sent(), .message = message});
    send_into_room({});
  }

  /// Gives what is at the front to one of the two. Needs a known item.
  template <class TakeRows, class TakeMessage>
  void receive_some(TakeRows take_rows, TakeMessage take_message) {
    // The slots first: their marks were published before them.
    std::span<const Slot> run = front(longest_run_);
    Stamp stamp;
    if (const auto marks = marks_.front(1); !marks.empty()) {
      const Mark mark = marks.front();
      if (mark.slot != received()) {
        run = run.first(std::min(run.size(), mark.slot - received()));
      } else {
        marks_.drop(1);
        if (mark.message != nullptr) {
          drop(1);
          take_message(OwnedMessage(mark.message, {&allocator_}));
          return;
        }
        run = run.first(1);
        received_form_ = mark.form;
        stamp = mark.stamp;
      }
    }
    const KeyId* keys = received_form_.has_keys ? &keys_[received() & key_mask_] : nullptr;
    take_rows(Batch{.type = received_form_.type,
                    .tuples = run.data(),
                    .keys = keys,
                    .size = static_cast<std::uint32_t>(run.size()),
                    .key_limit = received_form_.key_limit,
                    .stamp = stamp});
    if (run.size() >= kShortestDisownedRun) {
      if (keys != nullptr) keys_.disown(received() & key_mask_, run.size());
      disown(run.size());
    }
    drop(run.size());
  }

 private:
  /// What the rows of a run have in common.
  struct Form {
    static Form of(const Batch& rows) noexcept {
      return {rows.type, rows.key_limit, rows.keys != nullptr};
    }

    bool operator==(const Form&) const = default;

    const TupleType* type = nullptr;
    KeyId key_limit = 0;
    bool has_keys = false;
  };

  /// Says that a slot stands for `message`, or else that its row has this form and stamp.
  struct Mark {
    std::size_t slot = 0;
    Message* message = nullptr;
    Form form{};
    Stamp stamp{};
  };

  /// The most rows that a receiver is given at once.
  static constexpr std::size_t kLongestRun = 512;

  /// Disowning holds up the news of room, which matters more in a small channel.
  static constexpr std::size_t kShortestDisownedRun = 32;

  Allocator& allocator_;
  std::size_t longest_run_;
  std::size_t key_mask_;
  RingMemory<KeyId> keys_;
  Ring<Mark> marks_;  // never short of room: a mark is dropped before its slot is
  alignas(kFalseSharingRange) Form sent_form_;
  alignas(kFalseSharingRange) Form received_form_;
};

}  // namespace headrace::detail
