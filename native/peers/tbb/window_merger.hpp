#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/window/windows.hpp"
#include "tbb/view_tally.hpp"

namespace headrace::detail {

/// Adds up the sources' counts of each window. The last source to pass its end sends the results.
class WindowMerger {
 public:
  WindowMerger(std::size_t sources, KeyId campaigns)
      : campaigns_(campaigns), watermarks_(sources, kBeforeAll), tally_(campaigns) {}

  /// `counts` are of the window that ends at `end`. The event at `watermark`, with `stamp`, closed
  /// it. Only one thread at a time sends.
  void add(std::size_t source, Position end, std::span<const CampaignViews> counts,
           Position watermark, Stamp stamp, Output& out) {
    const std::scoped_lock lock(mutex_);
    std::vector<CampaignViews>& parts = open_[end];
    parts.insert(parts.end(), counts.begin(), counts.end());
    watermarks_[source] = watermark;
    const Position passed_by_all = std::ranges::min(watermarks_);
    while (!open_.empty() && open_.begin()->first <= passed_by_all) {
      const auto window = open_.extract(open_.begin());
      send(window.key(), window.mapped(), stamp, out);
    }
  }

 private:
  void send(Position end, std::span<const CampaignViews> parts, Stamp stamp, Output& out) {
    for (const CampaignViews& part : parts) tally_.add(part.campaign, part.views);
    keys_.clear();
    views_.clear();
    tally_.empty_into([this](KeyId campaign, std::int64_t views) {
      keys_.push_back(campaign);
      views_.push_back(views);
    });
    if (keys_.empty()) return;
    positions_.assign(keys_.size(), end - 1);
    Batch results{.keys = keys_.data(),
                  .positions = positions_.data(),
                  .key_limit = campaigns_,
                  .stamp = stamp};
    results.set_tuples(views_.data(), views_.size());
    out.send(results);
  }

  const KeyId campaigns_;
  std::mutex mutex_;
  std::vector<Position> watermarks_;
  std::map<Position, std::vector<CampaignViews>> open_;
  ViewTally tally_;
  std::vector<KeyId> keys_;
  std::vector<Position> positions_;
  std::vector<std::int64_t> views_;
};

}  // namespace headrace::detail
