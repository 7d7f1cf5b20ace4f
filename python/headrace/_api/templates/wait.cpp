// A wait policy. To measure it:
//   headrace sweep workload=channel wait=NAME.cpp,adaptive,futex NAME.spin=1us,10us rate=100k
#include <headrace/wait.hpp>

namespace {

// Each waiting thread has its own, so its members need no lock.
class SpinThenSleep final : public headrace::WaitPolicy {
 public:
  // With more threads than cores, a spinner keeps out the very thread that it waits for.
  SpinThenSleep(const headrace::KeyValues& keys, const headrace::WaitSettings& settings)
      : spin_(settings.oversubscribed ? 0 : keys.time("spin")), sleeps_(keys.counter("sleeps")) {}

  // Returns once ready() holds, and not before.
  void wait(headrace::Condition ready) override {
    if (spin_until(ready, headrace::now() + spin_)) return;
    sleeps_.add();
    sleep_until(ready);  // on a futex; the thread that makes it hold wakes us
  }

  // Whether a short wait is spent on the core. If so, a receiver lets messages gather.
  [[nodiscard]] bool is_polling() const noexcept override { return spin_ > 0; }

 private:
  const headrace::Nanos spin_;
  headrace::Counter& sleeps_;
};

}  // namespace

HEADRACE_WAIT(NAME) {
  part.description = "Spins for a fixed time, and then sleeps.";
  // The key NAME.spin: its least and most, its help, and its default.
  part.time("spin", 0, headrace::kSecond, "How long to spin before a sleep.")
      .by_default(10 * headrace::kMicrosecond);
  part.counter("sleeps");  // the result NAME.counter.sleeps
  part.makes<SpinThenSleep>();
}
