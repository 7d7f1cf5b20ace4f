#pragma once

// A queue of your own: a file that includes this, and has a `HEADRACE_QUEUE`, runs with
// `headrace sweep channel.queue=FILE.cpp`.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "headrace/part.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace {

using detail::kFalseSharingRange;

/// A bounded queue from one thread to another. No call waits or throws: the channel around it
/// sleeps, wakes and closes. Each call covers a run of items, so that it costs little for each.
class alignas(kFalseSharingRange) Queue {
 public:
  /// Never 0, so that may mark an empty slot.
  using Item = std::uint64_t;

  /// The most that a queue is asked to hold.
  static constexpr std::size_t kLargestCapacity = std::size_t{1} << 24;

  /// `capacity` is what it really holds: at least half of what was asked for.
  explicit Queue(std::size_t capacity) : capacity(capacity) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// For the sender: takes the first few of `items`, and returns how many; 0 if it is full. It
  /// publishes each by itself, as if they had come one at a time.
  virtual std::size_t push(std::span<const Item> items) = 0;

  /// The same for items that came as one batch, which it may publish at once.
  virtual std::size_t push_together(std::span<const Item> items) { return push(items); }

  /// For the receiver: moves the oldest items to the front of `room`, and returns how many; 0 only
  /// if it is empty. The receiver must then see all that the sender wrote before it pushed them.
  virtual std::size_t pop(std::span<Item> room) = 0;

  const std::size_t capacity;
};

struct QueuePart : Declaration {
  QueuePart() : Declaration("queue") {}

  /// Its constructor takes the capacity that is asked for, after the `KeyValues` if it needs them.
  template <class AnyQueue>
  void makes() {
    make = [](const KeyValues& keys, std::size_t capacity) -> std::unique_ptr<Queue> {
      return detail::make_from<AnyQueue>(keys, capacity);
    };
  }

  std::unique_ptr<Queue> (*make)(const KeyValues&, std::size_t capacity) = nullptr;
};

}  // namespace headrace

#define HEADRACE_QUEUE(name) HEADRACE_PART(QueuePart, name)
