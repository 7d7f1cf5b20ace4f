#include "headrace/wait.hpp"

namespace headrace {

HEADRACE_WAIT(backoff2) {
  part.description = "Polls, then sleeps for a fixed time between polls.";
  part.count("polls", 0, 10'000'000, "Polls, 100 ns apart, before the first sleep.")
      .by_default(256);
  part.time("sleep", kMicrosecond, kSecond, "The sleep between later polls.")
      .by_default(kMillisecond);
  part.trait("naps");
  part.make = [](const KeyValues& keys, const WaitSettings& settings) {
    return make_wait_policy("backoff3", settings,
                            {{"backoff3.polls", keys.count("polls")},
                             {"backoff3.naps", 0},
                             {"backoff3.sleep", to_seconds(keys.time("sleep"))}});
  };
}

}  // namespace headrace
