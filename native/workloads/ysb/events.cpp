#include "ysb/events.hpp"

#include <algorithm>
#include <bit>

#include "trial/lap.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kAdsPerCampaign = 10;
constexpr std::uint32_t kAdTypes = 5;
constexpr std::uint32_t kActions = 3;

/// A second probe is a missed branch. Free slots are never read, so they take no room in the cache.
constexpr std::size_t kMostSparseSlots = std::size_t{1} << 16;

}  // namespace

CampaignTable::CampaignTable(std::span<const Ad> ads)
    : slots_(std::bit_ceil(std::clamp(kMostSparseSlots, 4 * ads.size(), 64 * ads.size()))),
      shift_(std::countl_zero(std::uint64_t{slots_.size()}) + 1) {
  for (const Ad& ad : ads) slots_[slot_for(ad.id)] = ad;
}

AdTraffic::AdTraffic(const Settings& settings) {
  Generator generator(settings, kAdDefaults);
  auto& random = generator.random;
  campaigns = generator.key_count();
  times = generator.times();
  viewed_campaigns = generator.draw_keys();
  for (std::size_t ad = 0; ad < campaigns * kAdsPerCampaign; ++ad) {
    ads.push_back({.id = random() | 1, .campaign = static_cast<KeyId>(ad / kAdsPerCampaign)});
  }
  events.reserve(times.size());
  for (std::size_t row = 0; row < times.size(); ++row) {
    events.push_back(
        {.time = times[row],
         .user = random(),
         .page = random(),
         .ad = ads[viewed_campaigns[row] * kAdsPerCampaign + random() % kAdsPerCampaign].id,
         .address = random(),
         .ad_type = static_cast<std::uint32_t>(random() % kAdTypes),
         .action = static_cast<AdAction>(random() % kActions)});
    if (events.back().action != AdAction::view) viewed_campaigns[row] = kFilteredOut;
  }
}

}  // namespace headrace::detail
