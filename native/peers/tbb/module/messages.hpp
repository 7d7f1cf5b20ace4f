#pragma once

// What passes from node to node. A message holds the ad of each view, until the join puts the
// campaign in its place.

#include <oneapi/tbb/scalable_allocator.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "ysb/events.hpp"

namespace headrace::detail {

/// The input is larger than the caches, and the processor's own prefetcher stops at a page's end.
inline void prefetch_after(const AdEvent& event) noexcept {
  constexpr std::size_t kDistance = 8192;
  __builtin_prefetch(reinterpret_cast<const char*>(&event) + kDistance);
}

/// For `batch=1`. It travels by value.
class OneView {
 public:
  static constexpr bool kIsBatch = false;

  static OneView among(std::span<const AdEvent> events) noexcept {
    prefetch_after(events.front());
    OneView message;
    message.id_ = events.front().ad;
    message.is_view_ = events.front().action == AdAction::view;
    return message;
  }

  [[nodiscard]] std::span<std::uint64_t> ids() noexcept { return {&id_, is_view_ ? 1U : 0U}; }
  void release() noexcept {}

 private:
  std::uint64_t id_ = 0;
  bool is_view_ = false;
};

/// A handle to a block from TBB's allocator, which the last node releases.
class ManyViews {
 public:
  static constexpr bool kIsBatch = true;

  static ManyViews among(std::span<const AdEvent> events) {
    std::uint64_t* const ids = Allocator().allocate(events.size());
    std::size_t views = 0;
    // Which events are views cannot be predicted, so the loop does not branch on it.
    for (const AdEvent& event : events) {
      prefetch_after(event);
      ids[views] = event.ad;
      views += event.action == AdAction::view ? 1 : 0;
    }
    ManyViews message;
    message.ids_ = {ids, views};
    return message;
  }

  [[nodiscard]] std::span<std::uint64_t> ids() const noexcept { return ids_; }
  void release() noexcept { scalable_free(ids_.data()); }

 private:
  using Allocator = tbb::scalable_allocator<std::uint64_t>;

  std::span<std::uint64_t> ids_;
};

}  // namespace headrace::detail
