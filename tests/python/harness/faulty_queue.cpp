// A queue behind a lock, with the fault that a key chooses.

#include <deque>
#include <headrace/queue.hpp>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

class FaultyQueue final : public headrace::Queue {
 public:
  FaultyQueue(const headrace::KeyValues& keys, std::size_t capacity)
      : Queue(capacity), fault_(keys.choice("fault")) {}

  std::size_t push(std::span<const Item> items) override {
    const std::scoped_lock lock(mutex_);
    std::size_t taken = 0;
    for (; taken < items.size() && has_room(); ++taken) {
      const bool is_rare = ++pushed_ % kRare == 0;
      if (is_rare && fault_ == "loses") continue;
      held_.push_back(fault_ == "truncates" ? items[taken] << 16 >> 16 : items[taken]);
      if (is_rare && fault_ == "duplicates") held_.push_back(items[taken]);
      if (is_rare && fault_ == "reorders") std::swap(held_.front(), held_.back());
    }
    while (taken == 0 && fault_ == "blocks") headrace::detail::sleep_for(headrace::kSecond);
    return taken;
  }

  std::size_t pop(std::span<Item> room) override {
    const std::scoped_lock lock(mutex_);
    std::size_t given = 0;
    for (; given < room.size() && !held_.empty(); held_.pop_front()) room[given++] = held_.front();
    const bool is_other_thread = std::this_thread::get_id() != maker_;
    return given != 0 && is_other_thread && fault_ == "loses_across_threads" ? given - 1 : given;
  }

 private:
  static constexpr std::size_t kRare = 10'007;

  [[nodiscard]] bool has_room() const {
    if (fault_ == "never_wraps") return pushed_ < capacity;
    return held_.size() < capacity || fault_ == "unbounded";
  }

  const std::string fault_;
  const std::thread::id maker_ = std::this_thread::get_id();
  std::mutex mutex_;
  std::deque<Item> held_;
  std::size_t pushed_ = 0;
};

HEADRACE_QUEUE(faulty_queue) {
  part.choice("fault",
              {"none", "loses", "loses_across_threads", "duplicates", "reorders", "truncates",
               "unbounded", "never_wraps", "blocks"},
              "What it does wrong.")
      .by_default("none");
  part.makes<FaultyQueue>();
}
