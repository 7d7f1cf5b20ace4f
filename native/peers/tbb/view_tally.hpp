#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

struct CampaignViews {
  KeyId campaign;
  std::int64_t views;
};

/// Views by campaign. Emptying it takes time only for the campaigns that were seen.
class ViewTally {
 public:
  explicit ViewTally(KeyId campaigns) : views_(campaigns) {}

  void add(KeyId campaign, std::int64_t views) {
    if (views_[campaign] == 0) [[unlikely]] {
      seen_.push_back(campaign);
    }
    views_[campaign] += views;
  }

  /// Calls `take(campaign, views)` for each campaign that has any.
  template <class Take>
  void empty_into(Take take) {
    for (const KeyId campaign : seen_) take(campaign, std::exchange(views_[campaign], 0));
    seen_.clear();
  }

 private:
  std::vector<std::int64_t> views_;
  std::vector<KeyId> seen_;
};

}  // namespace headrace::detail
