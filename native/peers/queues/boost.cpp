#include <boost/lockfree/spsc_queue.hpp>
#include <headrace/queue.hpp>

namespace {

class BoostQueue final : public headrace::Queue {
 public:
  explicit BoostQueue(std::size_t capacity) : Queue(capacity), queue_(capacity) {}

  std::size_t push(std::span<const Item> items) override {
    std::size_t pushed = 0;
    while (pushed < items.size() && queue_.push(items[pushed])) ++pushed;
    return pushed;
  }

  std::size_t push_together(std::span<const Item> items) override {
    return queue_.push(items.data(), items.size());
  }

  std::size_t pop(std::span<Item> room) override { return queue_.pop(room.data(), room.size()); }

 private:
  alignas(headrace::kFalseSharingRange) boost::lockfree::spsc_queue<Item> queue_;
};

}  // namespace

HEADRACE_QUEUE(boost) { part.makes<BoostQueue>(); }
