#include <algorithm>
#include <bit>
#include <headrace/queue.hpp>

#if __has_include(<readerwriterqueue/readerwriterqueue.h>)
#include <readerwriterqueue/readerwriterqueue.h>
#else
#include <readerwriterqueue.h>
#endif

namespace {

/// It is fastest as one block, whose size is a power of two and of which one slot stays empty.
class MoodycamelQueue final : public headrace::Queue {
 public:
  explicit MoodycamelQueue(std::size_t items)
      : Queue(std::bit_ceil(std::max<std::size_t>(items, 2)) - 1), queue_(capacity) {}

  std::size_t push(std::span<const Item> items) override {
    std::size_t pushed = 0;
    while (pushed < items.size() && queue_.try_enqueue(items[pushed])) ++pushed;
    return pushed;
  }

  /// It takes only what it finds at one look, so as not to follow on the sender's heels.
  std::size_t pop(std::span<Item> room) override {
    const std::size_t found = std::min(room.size(), queue_.size_approx());
    std::size_t popped = 0;
    while (popped < found && queue_.try_dequeue(room[popped])) ++popped;
    return popped;
  }

 private:
  alignas(headrace::kFalseSharingRange)
      moodycamel::ReaderWriterQueue<Item, kLargestCapacity> queue_;
};

}  // namespace

HEADRACE_QUEUE(moodycamel) { part.makes<MoodycamelQueue>(); }
