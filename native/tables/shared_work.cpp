#include "shared_work.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <system_error>
#include <vector>

namespace headrace::detail {
namespace {

/// Ends a helper's work once another thread has failed.
struct Stopped : std::exception {};

}  // namespace

void share_work(std::size_t count, std::size_t threads,
                const std::function<void(std::size_t, const Poll&)>& work, const Poll& poll) {
  std::atomic<std::size_t> next{0};
  const auto take_part = [&](const Poll& own_poll) {
    for (std::size_t number = 0; (number = next++) < count;) {
      work(number, own_poll);
      own_poll();
    }
  };
  std::atomic<bool> stopped{false};
  const auto help = [&] {
    take_part([&] {
      if (stopped) throw Stopped();
    });
  };
  std::vector<std::future<void>> helpers;  // each waits for its thread when it is destroyed
  try {
    while (helpers.size() + 1 < std::min(threads, count)) {
      helpers.push_back(std::async(std::launch::async, help));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  try {
    Nanos next_poll = now() + kPollInterval;
    take_part([&] {
      if (now() < next_poll) return;
      poll();
      next_poll = now() + kPollInterval;
    });
    for (std::future<void>& helper : helpers) {
      const std::chrono::nanoseconds interval(kPollInterval);
      while (helper.wait_for(interval) != std::future_status::ready) poll();
      helper.get();
    }
  } catch (...) {
    stopped = true;
    throw;
  }
}

}  // namespace headrace::detail
