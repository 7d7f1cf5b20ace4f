#include <sched.h>

#include "headrace/wait.hpp"

namespace headrace {
namespace {

/// Polls without end: the lowest latency, for a whole core. Where threads outnumber cores it
/// yields, or it would spend its time slice waiting for the very thread that it keeps out.
class SpinWait final : public WaitPolicy {
 public:
  SpinWait(const KeyValues& keys, const WaitSettings& settings)
      : WaitPolicy(kUnattended), yields_(settings.oversubscribed && keys.flag("yield")) {}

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
  [[nodiscard]] bool yields() const noexcept override { return yields_; }

 private:
  static constexpr unsigned kPollsBeforeYield = 32;

  bool yields_;
};

}  // namespace

HEADRACE_WAIT(spin) {
  part.description = "Polls without sleeping.";
  part.flag("yield", "Let a spinner yield when threads outnumber cores.").by_default(true);
  part.columns = {{"spin_yielded", "machine", "Spin yielded", "", "flag",
                   "wait=spin gave up its core because threads outnumbered cores."}};
  part.trait("never_sleeps");
  part.makes<SpinWait>();
}

}  // namespace headrace
