#include "ysb/ysb.hpp"

#include "trial/application.hpp"
#include "workload.hpp"
#include "ysb/events.hpp"
#include "ysb/query.hpp"

namespace headrace::detail {
namespace {

struct View {
  std::int64_t time;
  KeyId campaign;
};

/// `table` is used only when the job runs.
Job<KeyId, std::int64_t> count_views(const CampaignTable* table, const Settings& settings) {
  const auto views =
      trial_stream<AdEvent>(settings, [](AdEvent& event) -> Position& { return event.time; })
          .filter([](const AdEvent& event) { return event.action == AdAction::view; })
          .map([table](const AdEvent& event) {
            return View{event.time, table->campaign_of(event.ad)};
          })
          .key_by([](const View& view) { return view.campaign; });
  const auto count = [](const auto& windows) {
    return windows.aggregate([](std::int64_t& views, const View& /*view*/) { ++views; },
                             [](std::int64_t& views, std::int64_t more) { views += more; });
  };
  const WindowSpec window = ysb_window(settings);
  if (window.axis == Axis::rows) return count(views.count_windows(window.length, window.slide));
  return count(
      views.time_windows([](const View& view) { return view.time; }, window.length, window.slide)
          .lateness(window.lateness));
}

}  // namespace

Plan plan_ysb(const Settings& settings) {
  [[maybe_unused]] const Generator checked(settings, kAdDefaults);
  return plan_application(count_views(nullptr, settings), settings);
}

Report run_ysb(const Settings& settings, const Columns& columns) {
  if (!columns.empty()) throw std::invalid_argument("ysb generates its own input");
  plan_ysb(settings);
  const AdTraffic traffic(settings);
  const CampaignTable table(traffic.ads);
  return run_application(count_views(&table, settings), lap_of(traffic), check_of_view_counts(),
                         false, settings);
}

HEADRACE_WORKLOAD(ysb) {
  part.description =
      "The Yahoo streaming benchmark: filters ad events for views, joins each to its campaign, and "
      "counts them in windows of event time.";
  part.is_window_query({plan_ysb, run_ysb}, kAdDefaults);
  part.trait("result", "count");
  part.trait("shares_slices");
  part.trait("most_default_overlap", 1);
  part.flag("full_batches", "Under oneTBB, events wait until they fill a batch.")
      .by_default(false)
      .when("runtime", "tbb")
      .trait("keeps_work");
}

}  // namespace headrace::detail
