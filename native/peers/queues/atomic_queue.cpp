#include <atomic_queue/atomic_queue.h>

#include <algorithm>
#include <atomic>
#include <headrace/queue.hpp>

namespace {

/// Its `push` and `pop` are much faster than `try_push` and `try_pop`, which read the other end's
/// index each time. They would wait, so the size is read once for each run.
template <unsigned kSlots>
class AtomicQueue final : public headrace::Queue {
 public:
  explicit AtomicQueue(std::size_t capacity) : Queue(capacity) {}

  std::size_t push(std::span<const Item> items) override {
    if (known_room_ == 0) known_room_ = capacity - queue_.was_size();
    const std::size_t count = std::min(items.size(), known_room_);
    // Pairs with the fence in pop(): the library itself orders nothing around an item.
    std::atomic_thread_fence(std::memory_order_release);
    for (const Item item : items.first(count)) queue_.push(item);
    known_room_ -= count;
    return count;
  }

  std::size_t pop(std::span<Item> room) override {
    const std::size_t count = std::min<std::size_t>(room.size(), queue_.was_size());
    for (Item& item : room.first(count)) item = queue_.pop();
    std::atomic_thread_fence(std::memory_order_acquire);
    return count;
  }

 private:
  // Spreading neighbours over cache lines only helps several producers or consumers.
  static constexpr bool kMinimiseContention = false;
  static constexpr bool kMaximiseThroughput = true;
  static constexpr bool kTotalOrder = false;
  static constexpr bool kOneToOne = true;

  alignas(headrace::kFalseSharingRange) std::size_t known_room_ = 0;
  alignas(headrace::kFalseSharingRange) atomic_queue::AtomicQueue<
      Item, kSlots, 0, kMinimiseContention, kMaximiseThroughput, kTotalOrder, kOneToOne> queue_;
};

/// Only the queue whose size is fixed when it is compiled can keep neighbours together.
template <unsigned kSlots = 64>
std::unique_ptr<headrace::Queue> make_atomic_queue(const headrace::KeyValues& keys,
                                                   std::size_t capacity) {
  if constexpr (kSlots < headrace::Queue::kLargestCapacity) {
    if (capacity > kSlots) return make_atomic_queue<2 * kSlots>(keys, capacity);
  }
  return std::make_unique<AtomicQueue<kSlots>>(capacity);
}

}  // namespace

HEADRACE_QUEUE(atomic_queue) { part.make = make_atomic_queue<>; }
