#include "headrace/channel/blocking_costs.hpp"

#include <algorithm>
#include <future>
#include <vector>

#include "headrace/channel/channel.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {
namespace {

constexpr int kMessages = 2000;

Nanos median_of(std::vector<Nanos> times) {
  const auto middle = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, middle);
  return *middle;
}

/// The time that a push takes, and the receiver's time from one pop to the next that is not idle.
BlockingCosts times_in_mode(bool polling, std::span<const int> cpus) {
  const auto is_managed = [](const WaitPart& part) { return part.has("managed"); };
  const std::string& policy = std::ranges::find_if(wait_policies().built_in(), is_managed)->name;
  const auto item_bell = make_doorbell(policy, {});
  const auto room_bell = make_doorbell(policy, {});
  item_bell->set_polling(polling);
  room_bell->set_polling(polling);
  Channel<int> channel(kMessages, *item_bell, *room_bell);

  auto pop = std::async(std::launch::async, [&] {
    confine_this_thread(cpus.subspan(cpus.size() > 1 ? 1 : 0, 1));
    std::vector<Nanos> times;
    times.reserve(kMessages);
    for (int item = 0; times.size() < kMessages;) {
      // Polling is idle time. A sleep takes no CPU time, but falling asleep and waking do.
      while (polling && !channel.needs_receiver()) cpu_relax();
      const auto clock = polling ? now : thread_cpu_time;
      const Nanos start = clock();
      if (!channel.receive(item)) break;
      times.push_back(clock() - start);
    }
    return times;
  });
  const auto send_all = [&] {
    confine_this_thread(cpus.first(1));
    // Long enough for the receiver to be fast asleep.
    const Nanos gap = (polling ? 5 : 100) * kMicrosecond;
    std::vector<Nanos> times(kMessages);
    for (Nanos& time : times) {
      Nanos start = now();
      for (const Nanos due = start + gap; start < due; start = now()) cpu_relax();
      channel.send(0);
      time = now() - start;
    }
    return times;
  };
  try {
    return {.push = median_of(std::async(std::launch::async, send_all).get()),
            .pop = median_of(pop.get())};
  } catch (...) {
    channel.close();  // Or the receiver would be waited for in vain.
    throw;
  }
}

}  // namespace

BlockingCosts measure_blocking_costs(std::span<const int> cpus) {
  const BlockingCosts blocking = times_in_mode(false, cpus);
  const BlockingCosts polling = times_in_mode(true, cpus);
  return {.push = std::max<Nanos>(blocking.push - polling.push, 0),
          .pop = std::max<Nanos>(blocking.pop - polling.pop, 0)};
}

}  // namespace headrace::detail
