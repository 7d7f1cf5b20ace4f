#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>
#include <utility>

#include "headrace/graph/output.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/futex.hpp"

namespace headrace::detail {

/// Where a graph's threads sleep after a barrier, outside their wait policies.
///
/// They leave together, or the first would wait for the others to wake, and its policy see that.
class alignas(kFalseSharingRange) Parking {
 public:
  /// The number of resumptions before a thread's stay.
  using Ticket = std::uint32_t;

  explicit Parking(const Event& cancelled) : cancelled_(cancelled) {}

  void open() noexcept { is_open_ = true; }
  [[nodiscard]] bool is_open() const noexcept { return is_open_; }

  /// For a thread that has yet to pass the barrier on. So all have one when the graph has drained.
  Ticket reserve() noexcept {
    ++awaited_;
    return resumptions_;
  }

  /// Throws `Cancelled`, or what the `start` of `resume` throws.
  void park(Ticket ticket, bool oversubscribed) {
    while (resumptions_ == ticket && !cancelled_.is_set()) futex_wait(resumptions_, ticket);
    if (cancelled_.is_set()) throw Cancelled{};
    if (--awaited_ == 0) {
      start_();
      starts_ = ticket + 1;
    }
    while (starts_ == ticket) {
      if (cancelled_.is_set()) throw Cancelled{};
      oversubscribed ? std::this_thread::yield() : cpu_relax();
    }
  }

  void resume(std::function<void()> start) {
    if (awaited_ == 0) return start();
    start_ = std::move(start);
    wake_all();
  }

  void wake_all() noexcept {
    ++resumptions_;
    futex_wake_all(resumptions_);
  }

 private:
  const Event& cancelled_;
  std::atomic<bool> is_open_{false};
  std::atomic<std::size_t> awaited_{0};
  FutexWord resumptions_{0};
  std::atomic<Ticket> starts_{0};
  std::function<void()> start_;  // written before `resumptions_` rises, and read after
};

}  // namespace headrace::detail
