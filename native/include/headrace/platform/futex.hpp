#pragma once

#include <atomic>
#include <cstdint>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

using FutexWord = std::atomic<std::uint32_t>;

/// Sleeps while `word` holds `expected`. May return early, so callers loop.
void futex_wait(const FutexWord& word, std::uint32_t expected) noexcept;
void futex_wait_until(const FutexWord& word, std::uint32_t expected, Nanos deadline) noexcept;
void futex_wake_all(const FutexWord& word) noexcept;

/// A flag that is set once and can be slept on.
class Event {
 public:
  void set() noexcept {
    word_.store(1, std::memory_order_release);
    futex_wake_all(word_);
  }

  [[nodiscard]] bool is_set() const noexcept { return word_.load(std::memory_order_acquire) != 0; }

  /// Returns whether the event is set.
  [[nodiscard]] bool wait_until(Nanos deadline) const noexcept {
    while (!is_set() && now() < deadline) futex_wait_until(word_, 0, deadline);
    return is_set();
  }

 private:
  FutexWord word_{0};
};

}  // namespace headrace::detail
