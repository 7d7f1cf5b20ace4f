#include "headrace/wait.hpp"

namespace headrace {
namespace {

/// Sleeps at once, on one word and with no lock. A ringer pays a fence, and a system call only for
/// the first message of a sleep.
class FutexWait final : public WaitPolicy {
 public:
  void wait(Condition ready) override { sleep_until(ready); }
};

}  // namespace

HEADRACE_WAIT(futex) {
  part.description = "Sleeps on a futex, with no lock.";
  part.trait("always_sleeps");
  part.makes<FutexWait>();
}

}  // namespace headrace
