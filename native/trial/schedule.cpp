#include "trial/schedule.hpp"

#include <array>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

constexpr double kLargest = 1e12;
constexpr double kLongestSeconds = 1e9;
constexpr auto kPacings = std::to_array<Named<bool>>({{"sleep", false}, {"spin", true}});

std::optional<double> factor_of(const Settings& settings, const std::string& key) {
  const auto factor = settings.find<double>(key);
  if (!factor || (*factor >= 1 / kLongestSeconds && *factor <= kLargest)) return factor;
  throw std::invalid_argument(key + " must be above 0, and at most 10^12");
}

}  // namespace

Schedule::Schedule(const Settings& settings, std::optional<std::uint64_t> fixed_count)
    : pace{.rate = factor_of(settings, "rate"),
           .speedup = factor_of(settings, "speedup"),
           .arrivals = RandomArrivals::of(settings),
           .spins = find_named(kPacings, "pacing", settings.get<std::string>("pacing", "sleep"))},
      seeks_sustainable_rate(settings.get("sustainable", false)),
      tuples(fixed_count ? fixed_count : settings.find<std::uint64_t>("tuples")) {
  if (tuples) {
    require_between("tuples", static_cast<long long>(*tuples), 1, 1LL << 60);
  } else {
    duration = settings.time("duration");
  }
  if (!reads_once()) warmup = settings.time("warmup").value_or(0);
  seeks_steady_state = settings.get("warms_up", false) && !reads_once();
  if (!tuples && settings.run().uses_static()) {
    throw Unsupported(
        "the static allocator takes all its memory before the clock starts, so it must know how "
        "much will come; give tuples in place of duration");
  }
  if (const auto rates = settings.find<std::vector<double>>("trace.rates")) {
    if (!duration) throw std::invalid_argument("rate=trace needs a duration, in place of tuples");
    pace.trace = std::make_shared<Trace>(settings.get<std::vector<double>>("trace.ends", {}),
                                         *rates, *duration);
  }
  if (pace.arrivals && !pace.rate && !seeks_sustainable_rate) {
    throw std::invalid_argument("arrivals needs a rate that is a number, or sustainable");
  }
  if (seeks_sustainable_rate && !duration) {
    throw std::invalid_argument(
        "rate=sustainable tries each rate for a duration; set one, in place of tuples");
  }
}

}  // namespace headrace::detail
