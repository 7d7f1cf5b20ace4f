// Whose CPU time a source's thread spends. CPU time does not depend on the machine's load.

#include "trial/send_meter.hpp"

#include <gtest/gtest.h>

namespace headrace::detail {
namespace {

/// Returns how much it took in fact.
Nanos burn_cpu(Nanos time) {
  const Nanos start = thread_cpu_time();
  while (thread_cpu_time() < start + time) {
  }
  return thread_cpu_time() - start;
}

TEST(SendMeter, WorkInSendsIsNotTheSourcesOwnAndASleepInThemIsNobodys) {
  SendMeter meter(false);
  Nanos own = 0;
  for (int tuple = 0; tuple < 20; ++tuple) {
    own += burn_cpu(kMillisecond);
    meter.expect_send();
    meter.time(SendMeter::Kind::plain, [] {
      burn_cpu(kMillisecond);
      sleep_for(kMillisecond);
    });
  }
  EXPECT_NEAR(static_cast<double>(meter.own_cpu()) / static_cast<double>(own), 1, 0.25);
}

TEST(SendMeter, RareSendsThatFireWindowsAreNotLostAmongFrequentOnes) {
  SendMeter meter(false);
  const Nanos start = thread_cpu_time();
  Nanos firing = 0;
  for (int window = 0; window < 4; ++window) {
    for (int tuple = 0; tuple < 10'000; ++tuple) meter.time(SendMeter::Kind::plain, [] {});
    meter.time(SendMeter::Kind::firing, [&] { firing += burn_cpu(10 * kMillisecond); });
  }
  const Nanos in_sends = thread_cpu_time() - start - meter.own_cpu();
  EXPECT_GT(in_sends, firing * 3 / 4);
}

}  // namespace
}  // namespace headrace::detail
