#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "headrace/channel/channel.hpp"
#include "message.hpp"
#include "queue_ring.hpp"

namespace headrace::detail {

/// A channel whose `Queue` holds the rows themselves, which must be items, so that a queue is timed
/// with no message around it. Stamps and signals travel in a ring beside it, ahead of their rows.
class WordChannel : public Channel<Queue::Item, QueueRing<Queue::Item>> {
 public:
  static constexpr std::size_t kLongestRun = QueueRing<Queue::Item>::kLongestRun;

  WordChannel(std::size_t capacity, Doorbell& item_bell, Doorbell& room_bell,
              std::unique_ptr<Queue> queue, Allocator& allocator)
      : Channel(capacity, item_bell, room_bell, std::move(queue)),
        allocator_(allocator),
        marks_(capacity + 1) {}

  WordChannel(const WordChannel&) = delete;
  WordChannel& operator=(const WordChannel&) = delete;

  /// Frees the messages that were never delivered.
  ~WordChannel() {
    for (Mark mark; marks_.try_pop(mark);) {
      if (mark.message != nullptr) mark.message->release(allocator_);
    }
  }

  // These two describe the items that are sent next. All earlier ones must have been sent.
  void stamp_next(std::size_t rows, Stamp stamp) noexcept {
    marks_.push({.first = sent(), .end = sent() + rows, .stamp = stamp});
  }
  void replace_next(Message* message) noexcept {
    marks_.push({.first = sent(), .end = sent() + 1, .message = message});
  }

  /// Gives what is at the front to one of the two. Needs a known item.
  template <class TakeRows, class TakeMessage>
  void receive_some(TakeRows take_rows, TakeMessage take_message) {
    // The items first: their marks were published before them.
    std::span<const Queue::Item> run = front(kLongestRun);
    Batch rows;
    if (const auto marks = marks_.front(1); !marks.empty()) {
      const Mark mark = marks.front();
      const bool is_marked = mark.first <= received();
      run = run.first(std::min(run.size(), (is_marked ? mark.end : mark.first) - received()));
      if (received() + run.size() == mark.end) marks_.drop(1);
      if (is_marked && mark.message != nullptr) {
        drop(1);
        take_message(OwnedMessage(mark.message, {&allocator_}));
        return;
      }
      if (is_marked) rows.stamp = mark.stamp;
    }
    rows.set_tuples(run.data(), run.size());
    take_rows(rows);
    drop(run.size());
  }

 private:
  struct Mark {
    std::size_t first = 0;
    std::size_t end = 0;
    Message* message = nullptr;
    Stamp stamp{};
  };

  Allocator& allocator_;
  Ring<Mark> marks_;  // never short of room: a mark is dropped before its last item is
};

}  // namespace headrace::detail
