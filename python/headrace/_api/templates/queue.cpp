// headrace sweep workload=channel channel.queue=NAME.cpp,spsc NAME.longest_pop=16,1024

#include <algorithm>
#include <atomic>
#include <headrace/queue.hpp>
#include <vector>

/// Lamport's ring. One thread pushes and another pops, and neither call may wait.
class MyQueue final : public headrace::Queue {
 public:
  MyQueue(const headrace::KeyValues& keys, std::size_t capacity)
      : Queue(capacity), longest_pop_(keys.count("longest_pop")), slots_(capacity) {}

  std::size_t push(std::span<const Item> items) override {
    std::size_t tail = tail_.load(std::memory_order_relaxed);
    const std::size_t room = capacity - (tail - head_.load(std::memory_order_acquire));
    const std::size_t count = std::min(items.size(), room);
    for (const Item item : items.first(count)) {
      slots_[tail % capacity] = item;
      tail_.store(++tail, std::memory_order_release);  // Pairs with the load in pop().
    }
    return count;
  }

  std::size_t pop(std::span<Item> room) override {
    std::size_t head = head_.load(std::memory_order_relaxed);
    const std::size_t held = tail_.load(std::memory_order_acquire) - head;
    const std::size_t count = std::min({room.size(), held, longest_pop_});
    for (Item& item : room.first(count)) item = slots_[head++ % capacity];
    if (count != 0) head_.store(head, std::memory_order_release);  // Pairs with the load in push().
    return count;
  }

 private:
  const std::size_t longest_pop_;
  std::vector<Item> slots_;
  alignas(headrace::kFalseSharingRange) std::atomic<std::size_t> tail_{0};
  alignas(headrace::kFalseSharingRange) std::atomic<std::size_t> head_{0};
};

HEADRACE_QUEUE(NAME) {
  part.description = "Lamport's ring.";
  part.count("longest_pop", 1, 1'000'000, "The most items that one pop takes.").by_default(1024);
  part.makes<MyQueue>();
}
