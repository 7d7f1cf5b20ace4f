// What `workload=ysb` computes by default, as one loop over the same events and the same table.
// Prints events a second.

#include <iostream>
#include <numeric>
#include <vector>

#include "headrace/platform/clock.hpp"
#include "ysb/events.hpp"

using namespace headrace::detail;

int main() {  // NOLINT(bugprone-exception-escape)
  constexpr Nanos kWindow = 10 * kSecond;
  const AdTraffic traffic{Settings()};
  const CampaignTable table(traffic.ads);
  const Nanos lap_time = traffic.times.back() + traffic.times[1];

  std::vector<std::int64_t> views(traffic.campaigns);
  std::vector<const AdEvent*> chosen(1024);
  std::int64_t all_results = 0;
  Nanos window_end = kWindow;
  double events = 0;
  const Nanos start = now();
  for (; now() - start < kSecond / 2; window_end -= lap_time) {
    // Choosing a block's views first avoids a branch that would be missed for every third event.
    for (std::size_t first = 0; first < traffic.events.size(); first += chosen.size()) {
      std::size_t count = 0;
      for (const AdEvent& event : std::span(traffic.events).subspan(first, chosen.size())) {
        chosen[count] = &event;
        count += static_cast<std::size_t>(event.action == AdAction::view);
      }
      for (const AdEvent* view : std::span(chosen).first(count)) {
        if (view->time >= window_end) {
          all_results += std::reduce(views.begin(), views.end());
          views.assign(views.size(), 0);
          window_end += kWindow;
        }
        ++views[table.campaign_of(view->ad)];
      }
    }
    events += static_cast<double>(traffic.events.size());
  }
  // The second number keeps the work from being optimised away.
  std::cout << events / to_seconds(now() - start) << ' ' << all_results << '\n';
}
