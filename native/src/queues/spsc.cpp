#include <algorithm>
#include <headrace/channel/ring.hpp>
#include <headrace/queue.hpp>

namespace {

class RingQueue final : public headrace::Queue {
 public:
  explicit RingQueue(std::size_t capacity) : Queue(capacity), ring_(capacity) {}

  std::size_t push(std::span<const Item> items) override {
    if (items.size() == 1) return ring_.try_push(items.front()) ? 1 : 0;
    return ring_.push_each(std::as_bytes(items).data(), items.size(), [] {});
  }

  std::size_t pop(std::span<Item> room) override {
    std::size_t popped = 0;
    do {  // Twice where the ring wraps around.
      const std::span<const Item> run = ring_.front(room.size() - popped);
      std::ranges::copy(run, room.subspan(popped).begin());
      ring_.drop(run.size());
      popped += run.size();
    } while (popped < room.size() && ring_.known_items() != 0);
    if (popped != 0) ring_.give_room(true);
    return popped;
  }

 private:
  headrace::detail::Ring<Item> ring_;
};

}  // namespace

HEADRACE_QUEUE(spsc) {
  part.description = "The native channel's ring, behind the same interface as the other queues.";
  part.makes<RingQueue>();
}
