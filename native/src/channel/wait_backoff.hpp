#pragma once

#include <chrono>
#include <thread>

#include "headrace/channel/doorbell.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// Polls for a while, and then between timed sleeps. Nobody wakes it, so ringers pay nothing.
template <Backoff WaitSettings::* kLevels>
class BackoffWait final : public Doorbell {
 public:
  explicit BackoffWait(const WaitSettings& settings)
      : Doorbell(kUnattended), levels_(settings.*kLevels) {}

  void wait(Condition ready) override {
    const Nanos end_of_polling = now() + levels_.polls * kPoll;
    while (!ready()) {
      if (now() >= end_of_polling) return sleep_until(ready);
      cpu_relax();
    }
  }

  [[nodiscard]] bool is_polling() const noexcept override { return levels_.polls != 0; }

 private:
  /// The paper's polls are a few hundred cycles apart. One pause takes from 10 to 140, by CPU.
  static constexpr Nanos kPoll = 100;

  void sleep_until(Condition ready) const {
    for (std::int64_t sleeps = 0; !ready(); ++sleeps) {
      std::this_thread::sleep_for(
          std::chrono::nanoseconds(sleeps < levels_.naps ? levels_.nap : levels_.sleep));
    }
  }

  void wake(Tally& /*tally*/) noexcept override {}

  Backoff levels_;
};

}  // namespace headrace::detail
