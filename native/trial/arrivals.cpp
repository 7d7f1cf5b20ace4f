#include "trial/arrivals.hpp"

#include <array>
#include <random>
#include <string>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

enum class ArrivalKind : std::uint8_t { even, poisson, bursts };

constexpr auto kArrivalKinds = std::to_array<Named<ArrivalKind>>({{"even", ArrivalKind::even},
                                                                  {"poisson", ArrivalKind::poisson},
                                                                  {"bursts", ArrivalKind::bursts}});

constexpr long long kLargestBurst = 1'000'000'000;

}  // namespace

std::shared_ptr<const RandomArrivals> RandomArrivals::of(const Settings& settings) {
  const ArrivalKind kind =
      find_named(kArrivalKinds, "arrivals", settings.get<std::string>("arrivals", "even"));
  if (kind == ArrivalKind::even) return nullptr;
  const auto size = kind == ArrivalKind::bursts ? settings.get<long long>("burst.size", 0) : 1;
  require_between("burst.size", size, 1, kLargestBurst);
  return std::make_shared<RandomArrivals>(size, settings.seed());
}

RandomArrivals::RandomArrivals(std::uint64_t burst_size, std::uint64_t seed)
    : burst_size_(burst_size), sums_(kGaps + 1) {
  std::mt19937_64 random(~seed);  // The input is drawn from `seed` itself.
  std::exponential_distribution<double> gaps;
  for (std::size_t gap = 0; gap < kGaps; ++gap) sums_[gap + 1] = sums_[gap] + gaps(random);
}

}  // namespace headrace::detail
