#pragma once

#include <sched.h>

#include "headrace/channel/doorbell.hpp"

namespace headrace::detail {

/// Polls without end: the lowest latency, for a whole core. Where threads outnumber cores it
/// yields, or it would spend its time slice waiting for the very thread that it keeps out.
class SpinWait final : public Doorbell {
 public:
  explicit SpinWait(const WaitSettings& settings)
      : Doorbell(kUnattended), yields_(settings.oversubscribed && settings.spin_yields) {}

  void wait(Condition ready) override {
    for (unsigned polls = 1; !ready(); ++polls) {
      if (yields_ && polls % kPollsBeforeYield == 0) {
        sched_yield();
      } else {
        cpu_relax();
      }
    }
  }

  [[nodiscard]] bool is_polling() const noexcept override { return true; }

 private:
  static constexpr unsigned kPollsBeforeYield = 32;

  void wake(Tally& /*tally*/) noexcept override {}

  bool yields_;
};

}  // namespace headrace::detail
