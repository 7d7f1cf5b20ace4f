#include "headrace/wait.hpp"

namespace headrace {

// The runner adds the manager, which reads these keys.
HEADRACE_WAIT(managed) {
  constexpr int kMost = 1'000'000;
  constexpr Nanos kYear = kSecond * 3600 * 24 * 365;
  part.description = "A manager thread switches each channel between block and spin.";
  part.time("interval", 10 * kMillisecond, kYear,
            "How often the manager reads and decides. By default, a hundredth of the time so far, "
            "from 10 ms to 1 s.");
  part.number("watts_per_throughput", 0, kMost,
              "Percent more power that a switch to nonblocking may cost for each percent of "
              "throughput.")
      .by_default(1)
      .unless("managed.power_cap");
  part.number("power_cap", 0, kMost,
              "Watts up to which a switch to nonblocking is kept, whatever it gains.");
  part.count("pause_intervals", 0, kMost,
             "For how long a node is left alone after a switch of its was rolled back.")
      .by_default(10);
  part.columns = {
      {"manager", "manager", "Manager", "", "text",
       "Under wait=managed: on, or off with the reason."},
      {"mode_switches", "manager", "Mode switches", "", "count",
       "Times that the manager changed a channel's mode while the clock ran."},
      {"blocking_push_ns", "manager", "Cost of a blocking push", "ns", "count",
       "How much longer a push takes if it must wake its receiver, as the manager knew it."},
      {"blocking_pop_ns", "manager", "Cost of a blocking pop", "ns", "count",
       "CPU time that a receiver spends to fall asleep and wake, as the manager knew it."},
  };
  part.trait("managed");
  part.make = [](const KeyValues& /*keys*/, const WaitSettings& settings) {
    return make_wait_policy("block", settings);
  };
}

}  // namespace headrace
