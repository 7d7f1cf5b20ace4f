#include "headrace/wait.hpp"

namespace headrace {
namespace {

/// The back-off of Torquati et al. (2019), section 4.1: polls for a while, and then between timed
/// sleeps. Nobody wakes it, so ringers pay nothing.
class BackoffWait final : public WaitPolicy {
 public:
  explicit BackoffWait(const KeyValues& keys)
      : WaitPolicy(kUnattended),
        polling_(keys.count("polls") * kPoll),
        naps_(keys.count("naps")),
        nap_(keys.time("nap")),
        sleep_(keys.time("sleep")) {}

  void wait(Condition ready) override {
    const Nanos end_of_polling = now() + polling_;
    while (!ready()) {
      if (now() >= end_of_polling) return nap_until(ready);
      cpu_relax();
    }
  }

  [[nodiscard]] bool is_polling() const noexcept override { return polling_ != 0; }

 private:
  /// The paper's polls are a few hundred cycles apart. One pause takes from 10 to 140, by CPU.
  static constexpr Nanos kPoll = 100;

  void nap_until(Condition ready) const {
    for (std::int64_t sleeps = 0; !ready(); ++sleeps) sleep_for(sleeps < naps_ ? nap_ : sleep_);
  }

  const Nanos polling_;
  const std::int64_t naps_;
  const Nanos nap_;
  const Nanos sleep_;
};

}  // namespace

HEADRACE_WAIT(backoff3) {
  constexpr std::int64_t kMost = 10'000'000;
  part.description = "Polls, then naps between polls, then sleeps between them.";
  part.count("polls", 0, kMost, "Polls, 100 ns apart, before the first nap.").by_default(64);
  part.count("naps", 0, kMost, "Naps before the first sleep.").by_default(256);
  part.time("nap", kMicrosecond, kSecond, "The length of a nap.").by_default(50 * kMicrosecond);
  part.time("sleep", kMicrosecond, kSecond, "The sleep between polls after the naps.")
      .by_default(kMillisecond);
  part.trait("naps");
  part.makes<BackoffWait>();
}

}  // namespace headrace
