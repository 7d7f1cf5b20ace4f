#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>

#include "queues/token_queue.hpp"

#ifdef HEADRACE_HAS_BOOST_LOCKFREE
#include <boost/lockfree/spsc_queue.hpp>
#endif
#ifdef HEADRACE_HAS_MOODYCAMEL
#include <readerwriterqueue.h>
#endif
#ifdef HEADRACE_HAS_ATOMIC_QUEUE
#include <atomic_queue/atomic_queue.h>
#endif

namespace headrace::detail {
namespace {

/// Gives `pop` a function to call with each token. The sums stay in registers meanwhile.
template <class Pop>
std::size_t add_to(Receipt& receipt, Pop pop) {
  std::uint64_t sum = receipt.sum;
  std::uint64_t sum_of_sums = receipt.sum_of_sums;
  const std::size_t count = pop([&](std::uint64_t token) {
    sum += token;
    sum_of_sums += sum;
  });
  receipt.tokens += count;
  receipt.sum = sum;
  receipt.sum_of_sums = sum_of_sums;
  return count;
}

#ifdef HEADRACE_HAS_BOOST_LOCKFREE
class BoostQueue final : public TokenQueue {
 public:
  explicit BoostQueue(std::size_t capacity) : TokenQueue(capacity), queue_(capacity) {}

  std::size_t push_singly(std::span<const SmallToken> tokens) override {
    std::size_t pushed = 0;
    while (pushed < tokens.size() && queue_.push(tokens[pushed])) ++pushed;
    return pushed;
  }

  std::size_t push_together(std::span<const SmallToken> tokens) override {
    return queue_.push(tokens.data(), tokens.size());
  }

  std::size_t pop_all(Receipt& receipt) override {
    return add_to(receipt, [this](auto add) {
      return queue_.consume_all([add](const SmallToken& token) { add(token.sum()); });
    });
  }

  std::size_t room() override { return queue_.write_available(); }
  std::size_t size() override { return queue_.read_available(); }

 private:
  alignas(kFalseSharingRange) boost::lockfree::spsc_queue<SmallToken> queue_;
};
#endif

#ifdef HEADRACE_HAS_MOODYCAMEL
/// It is fastest as one block, whose size is a power of two and of which one slot stays empty.
class MoodycamelQueue final : public TokenQueue {
 public:
  explicit MoodycamelQueue(std::size_t tokens)
      : TokenQueue(std::bit_ceil(std::max<std::size_t>(tokens, 2)) - 1), queue_(capacity) {}

  std::size_t push_singly(std::span<const SmallToken> tokens) override {
    std::size_t pushed = 0;
    while (pushed < tokens.size() && queue_.try_enqueue(tokens[pushed].sum())) ++pushed;
    return pushed;
  }

  std::size_t pop_all(Receipt& receipt) override {
    return add_to(receipt, [this](auto add) {
      const std::size_t count = queue_.size_approx();
      std::uint64_t token = 0;
      for (std::size_t left = count; left != 0 && queue_.try_dequeue(token); --left) add(token);
      return count;
    });
  }

  std::size_t size() override { return queue_.size_approx(); }

 private:
  alignas(kFalseSharingRange) moodycamel::ReaderWriterQueue<std::uint64_t, kLargestCapacity> queue_;
};
#endif

#ifdef HEADRACE_HAS_ATOMIC_QUEUE
/// Its `push` and `pop` are much faster than `try_push` and `try_pop`, which read the other end's
/// index each time. They would wait, so the size is read once for each run.
template <unsigned kSlots>
class AtomicQueue final : public TokenQueue {
 public:
  explicit AtomicQueue(std::size_t capacity) : TokenQueue(capacity) {}

  std::size_t push_singly(std::span<const SmallToken> tokens) override {
    if (known_room_ == 0) known_room_ = room();
    const std::size_t count = std::min(tokens.size(), known_room_);
    for (const SmallToken& token : tokens.first(count)) queue_.push(token.sum());
    known_room_ -= count;
    return count;
  }

  std::size_t pop_all(Receipt& receipt) override {
    return add_to(receipt, [this](auto add) {
      const std::size_t count = size();
      for (std::size_t left = count; left != 0; --left) add(queue_.pop());
      return count;
    });
  }

  std::size_t size() override { return queue_.was_size(); }

 private:
  // Spreading neighbours over cache lines only helps several producers or consumers.
  static constexpr bool kMinimiseContention = false;
  static constexpr bool kMaximiseThroughput = true;
  static constexpr bool kTotalOrder = false;
  static constexpr bool kOneToOne = true;

  alignas(kFalseSharingRange) std::size_t known_room_ = 0;
  alignas(kFalseSharingRange)
      atomic_queue::AtomicQueue<std::uint64_t, kSlots, 0, kMinimiseContention, kMaximiseThroughput,
                                kTotalOrder, kOneToOne> queue_;
};

/// Only the queue whose size is fixed when it is compiled can keep neighbours together.
template <unsigned kSlots = 64>
std::unique_ptr<TokenQueue> make_atomic_queue(std::size_t capacity) {
  if constexpr (kSlots < TokenQueue::kLargestCapacity) {
    if (capacity > kSlots) return make_atomic_queue<2 * kSlots>(capacity);
  }
  return std::make_unique<AtomicQueue<kSlots>>(capacity);
}
#endif

template <class Queue>
std::unique_ptr<TokenQueue> make(std::size_t capacity) {
  return std::make_unique<Queue>(capacity);
}

struct Library {
  std::string_view name;
  std::unique_ptr<TokenQueue> (*make)(std::size_t capacity);
};

std::vector<Library> libraries() {
  return {
#ifdef HEADRACE_HAS_BOOST_LOCKFREE
      {"boost", make<BoostQueue>},
#endif
#ifdef HEADRACE_HAS_MOODYCAMEL
      {"moodycamel", make<MoodycamelQueue>},
#endif
#ifdef HEADRACE_HAS_ATOMIC_QUEUE
      {"atomic_queue", make_atomic_queue<>},
#endif
  };
}

}  // namespace

std::vector<std::string> queue_library_names() {
  std::vector<std::string> names;
  for (const Library& library : libraries()) names.emplace_back(library.name);
  return names;
}

std::unique_ptr<TokenQueue> make_token_queue(std::string_view library, std::size_t capacity) {
  for (const Library& built : libraries()) {
    if (built.name == library) return built.make(capacity);
  }
  throw std::invalid_argument("this build has no queue library named " + std::string(library));
}

}  // namespace headrace::detail
