#include "trial/schedule.hpp"

#include <array>
#include <cmath>

#include "headrace/platform/arguments.hpp"
#include "headrace/window/values.hpp"

namespace headrace::detail {
namespace {

constexpr double kLongestSeconds = 1e9;
constexpr auto kPacings = std::to_array<Named<bool>>({{"sleep", false}, {"spin", true}});

std::optional<Nanos> time_of(const Settings& settings, const std::string& key) {
  const auto seconds = settings.find<double>(key);
  if (!seconds) return std::nullopt;
  if (*seconds >= 0 && *seconds <= kLongestSeconds) return std::llround(*seconds * kSecond);
  throw std::invalid_argument(key + " must be a time from 0 to 30 years");
}

}  // namespace

Schedule::Schedule(const Settings& settings)
    : rate(settings.find<double>("rate")),
      spins(find_named(kPacings, "pacing", settings.get<std::string>("pacing", "sleep"))),
      tuples(settings.find<std::uint64_t>("tuples")),
      warmup(time_of(settings, "warmup").value_or(0)) {
  if (rate && (std::isnan(*rate) || *rate < 1 / kLongestSeconds)) {
    throw std::invalid_argument("rate must be above 0");
  }
  if (tuples) {
    require_between("tuples", static_cast<long long>(*tuples), 1, 1LL << 60);
  } else {
    duration = time_of(settings, "duration");
  }
}

Schedule Schedule::share(std::uint64_t rows_before, std::uint64_t rows,
                         std::uint64_t all_rows) const {
  // Rounding the running total, not each part, makes the parts add up.
  const auto part_of = [&](std::uint64_t count) {
    return static_cast<std::uint64_t>(WideInteger{count} * (rows_before + rows) / all_rows -
                                      WideInteger{count} * rows_before / all_rows);
  };
  Schedule part = *this;
  part.fill = part_of(fill);
  if (tuples) part.tuples = part_of(*tuples);
  if (rate) part.rate = *rate * (static_cast<double>(rows) / static_cast<double>(all_rows));
  if (rows == 0) {
    part.rate.reset();
    part.duration.reset();
    part.tuples = 0;
    part.warmup = 0;
  }
  return part;
}

}  // namespace headrace::detail
