#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "headrace/channel/queues.hpp"

namespace headrace::detail {
namespace {

class QueueFlaw : public std::runtime_error {
  using runtime_error::runtime_error;
};

/// Shows another thread whether a call of one kind fails to return.
struct alignas(kFalseSharingRange) CallWatch {
  template <class Call>
  std::size_t around(Call call) {
    // Relaxed, so as to lend the queue no ordering.
    edges.fetch_add(1, std::memory_order_relaxed);
    const std::size_t result = call();
    edges.fetch_add(1, std::memory_order_relaxed);
    return result;
  }

  /// For the watcher: at how many looks in a row it has found the same call under way.
  int look() {
    const std::uint64_t latest = edges.load(std::memory_order_relaxed);
    const bool is_same_call = std::exchange(seen, latest) == latest && latest % 2 == 1;
    return looks = is_same_call ? looks + 1 : 0;
  }

  std::atomic<std::uint64_t> edges{0};
  std::uint64_t seen = 0;
  int looks = 0;
};

struct QueueWatches {
  CallWatch push;
  CallWatch pop;
};

/// Numbered items pass through one queue, in runs of random lengths. One thread may send while
/// another receives.
class QueueExercise {
 public:
  QueueExercise(std::unique_ptr<Queue> queue, std::size_t capacity, std::size_t items,
                QueueWatches& watches)
      : queue_(std::move(queue)), watches_(watches) {
    if (2 * queue_->capacity < capacity || queue_->capacity > 2 * Queue::kLargestCapacity) {
      throw QueueFlaw("does not respect its capacity: it says that it holds " +
                      std::to_string(queue_->capacity));
    }
    items_.resize(std::max(items, queue_->capacity + 1));
    for (std::size_t number = 0; number < items_.size(); ++number) {
      items_[number] = (number + 1) * kScramble;
    }
  }

  void run_on_one_thread() {
    while (sent_ <= queue_->capacity && send_some()) {
    }
    if (sent_ != queue_->capacity) {
      throw QueueFlaw("does not respect its capacity: it says that it holds " +
                      std::to_string(queue_->capacity) + ", and took " + std::to_string(sent_));
    }
    while (!is_over()) {
      const bool was_empty = !receive_some();
      if (!send_some() && was_empty) is_stuck_ = true;
      while (sender_dice_() % 3 == 0 && !is_over()) send_some();
    }
    judge();
  }

  void run_on_two_threads() {
    std::atomic<std::uint64_t> empty_looks{0};
    std::atomic<bool> has_ended{false};
    std::thread receiver([&] {
      while (!has_ended) {
        if (receive_some()) continue;
        ++empty_looks;
        std::this_thread::yield();
      }
    });
    // The second empty look began after the last push, so a refusal after that one is for good.
    for (std::uint64_t looks_at_push = empty_looks; !is_over();) {
      const bool was_empty = empty_looks >= looks_at_push + 2;
      if (send_some()) {
        looks_at_push = empty_looks;
      } else {
        is_stuck_ = was_empty;
        std::this_thread::yield();
      }
    }
    has_ended = true;
    receiver.join();
    judge();
  }

 private:
  // An odd factor and its inverse, so that items use all 64 bits and give their numbers back.
  static constexpr Queue::Item kScramble = 0x9e3779b97f4a7c15;
  static constexpr Queue::Item kUnscramble = 0xf1de83e19937733d;
  static_assert(kScramble * kUnscramble == 1);

  [[nodiscard]] bool is_over() const { return sent_ == items_.size() || is_stuck_ || overran_; }

  std::size_t run_length(std::minstd_rand& dice) const {
    return dice() % 2 == 0 ? 1 : 1 + (dice() % (queue_->capacity + 2));
  }

  bool send_some() {
    const auto run =
        std::span(items_).subspan(sent_, std::min(run_length(sender_dice_), items_.size() - sent_));
    if (run.empty()) return false;
    const std::size_t taken = watches_.push.around(
        [&] { return sender_dice_() % 2 == 0 ? queue_->push(run) : queue_->push_together(run); });
    if (taken > run.size()) overran_ = true;
    sent_ += std::min(taken, run.size());
    return taken != 0;
  }

  bool receive_some() {
    if (received_.size() > items_.size()) return false;  // Or one that never empties has no end.
    const std::size_t before = received_.size();
    const std::size_t room = run_length(receiver_dice_);
    received_.resize(before + room);
    const std::size_t given =
        watches_.pop.around([&] { return queue_->pop(std::span(received_).subspan(before)); });
    if (given > room) overran_ = true;
    received_.resize(before + std::min(given, room));
    return given != 0;
  }

  void judge() {
    while (receive_some()) {
    }
    if (overran_) throw QueueFlaw("miscounts: a call returned more than the size of its span");
    std::vector<bool> came(sent_);
    for (const Queue::Item item : received_) {
      const std::uint64_t number = (item * kUnscramble) - 1;
      if (number >= sent_) throw QueueFlaw("changes an item: one came that was never pushed");
      if (came[number]) throw QueueFlaw("duplicates an item: " + name_of(number) + " came twice");
      came[number] = true;
    }
    if (const auto lost = std::ranges::find(came, false); lost != came.end()) {
      throw QueueFlaw("loses an item: " + name_of(lost - came.begin()) + " never came");
    }
    if (const auto wrong = std::ranges::mismatch(received_, items_).in1; wrong != received_.end()) {
      throw QueueFlaw("does not keep order: " + name_of(wrong - received_.begin()) +
                      " was overtaken");
    }
    if (is_stuck_) throw QueueFlaw("hangs: it stays full after all its items were popped");
  }

  [[nodiscard]] std::string name_of(std::size_t number) const {
    return "number " + std::to_string(number + 1) + " of " + std::to_string(sent_);
  }

  const std::unique_ptr<Queue> queue_;
  QueueWatches& watches_;
  std::vector<Queue::Item> items_;
  std::atomic<bool> overran_{false};

  // NOLINTBEGIN(bugprone-random-generator-seed): the same queue must get the same verdict
  alignas(kFalseSharingRange) std::minstd_rand sender_dice_{1};
  std::size_t sent_ = 0;
  bool is_stuck_ = false;

  alignas(kFalseSharingRange) std::minstd_rand receiver_dice_{2};
  std::vector<Queue::Item> received_;
  // NOLINTEND(bugprone-random-generator-seed)
};

std::string flaw_of_queues(const QueuePart& part, const KeyValues& keys, QueueWatches& watches,
                           const Announce& announce) {
  // On a busy machine, each lap of two threads may cost a time slice.
  constexpr std::size_t kLapsAlone = 300;
  constexpr std::size_t kLapsTogether = 30;
  for (const bool is_alone : {true, false}) {
    for (const std::size_t capacity : {1, 3, 64, 1000, 4096}) {
      const std::string setting = " (capacity " + std::to_string(capacity) +
                                  (is_alone ? ", one thread)" : ", two threads)");
      try {
        announce("can be made" + setting);
        QueueExercise exercise(part.make(keys, capacity), capacity,
                               capacity * (is_alone ? kLapsAlone : kLapsTogether), watches);
        announce("passes on each item once, and in order" + setting);
        is_alone ? exercise.run_on_one_thread() : exercise.run_on_two_threads();
        announce("can be destroyed" + setting);
      } catch (const QueueFlaw& flaw) {
        return flaw.what() + setting;
      }
    }
  }
  return "";
}

}  // namespace

std::string check_conformance(const QueuePart& part, const KeyValues& keys,
                              const Announce& announce) {
  constexpr std::chrono::milliseconds kBetweenLooks{50};
  constexpr int kMostLooks = 40;
  const auto watches = std::make_shared<QueueWatches>();
  std::packaged_task check(
      [&part, keys, watches, announce] { return flaw_of_queues(part, keys, *watches, announce); });
  std::future<std::string> flaw = check.get_future();
  std::thread checker(std::move(check));
  while (flaw.wait_for(kBetweenLooks) == std::future_status::timeout) {
    const bool push_hangs = watches->push.look() > kMostLooks;
    if (!push_hangs && watches->pop.look() <= kMostLooks) continue;
    checker.detach();
    return push_hangs ? "hangs: push does not return, where a full queue must return 0"
                      : "hangs: pop does not return, where an empty queue must return 0";
  }
  checker.join();
  return flaw.get();
}

}  // namespace headrace::detail
