#pragma once

// The input of the Yahoo Streaming Benchmark, as in section VI-C of Mencagli et al. (2019).

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "trial/generated.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// The step puts 100,000 events into a window.
inline constexpr QueryDefaults kAdDefaults{
    .window = {.axis = Axis::time, .length = 10 * kSecond, .slide = 10 * kSecond},
    .keys = 100,
    .time_step = 100 * kMicrosecond};

enum class AdAction : std::uint32_t { view, click, purchase };  // NOLINT(performance-enum-size)

struct AdEvent {
  std::int64_t time;
  std::uint64_t user;
  std::uint64_t page;
  std::uint64_t ad;
  std::uint64_t address;
  std::uint32_t ad_type;
  AdAction action;
};

static_assert(sizeof(AdEvent) == 48);

struct Ad {
  std::uint64_t id = 0;  ///< random, and never 0
  KeyId campaign = 0;
};

/// A hash table from an ad to its campaign.
class CampaignTable {
 public:
  explicit CampaignTable(std::span<const Ad> ads);

  [[nodiscard]] KeyId campaign_of(std::uint64_t ad) const {
    const Ad& first = slots_[first_slot_for(ad)];
    return first.id == ad ? first.campaign : search(ad);
  }

 private:
  [[nodiscard]] std::size_t first_slot_for(std::uint64_t ad) const noexcept {
    return (ad * 0x9E3779B97F4A7C15ULL) >> shift_;
  }

  [[nodiscard]] std::size_t slot_for(std::uint64_t ad) const noexcept {
    std::size_t slot = first_slot_for(ad);
    while (slots_[slot].id != ad && slots_[slot].id != 0) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  [[nodiscard, gnu::cold]] KeyId search(std::uint64_t ad) const {
    const Ad& found = slots_[slot_for(ad)];
    if (found.id != ad) throw std::out_of_range("an event names an ad of no campaign");
    return found.campaign;
  }

  std::vector<Ad> slots_;
  int shift_;
};

/// Each campaign has ten ads, and each event is a view, a click or a purchase with equal chance.
struct AdTraffic {
  explicit AdTraffic(const Settings& settings);

  KeyId campaigns = 0;
  std::vector<Ad> ads;
  std::vector<AdEvent> events;
  std::vector<Position> times;

  /// The campaign that each event was drawn for, or `kFilteredOut` if it is no view.
  std::vector<KeyId> viewed_campaigns;
};

}  // namespace headrace::detail
