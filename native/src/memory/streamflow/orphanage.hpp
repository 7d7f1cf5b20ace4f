#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "list.hpp"
#include "page_block.hpp"

namespace headrace::detail::streamflow {

/// The page blocks that dead threads left with objects in use. Whoever clears a page block's
/// orphan mark owns it; the lists only let a thread that needs room find some.
class alignas(kFalseSharingRange) Orphanage {
 public:
  /// False, and the caller still owns it, if the page block has remote frees to take first.
  [[nodiscard]] bool admit(PageBlock& block) noexcept;

  /// False if another thread was first.
  [[nodiscard]] static bool claim(PageBlock& block) noexcept;

  /// Null if no orphan of that class has room.
  PageBlock* claim_with_room(std::size_t size_class) noexcept;

 private:
  void unlist(PageBlock& block) noexcept;

  std::mutex mutex_;
  std::array<List<PageBlock>, kClassCount> with_room_;
  /// A bit for each list that is not empty, to spare a searcher the lock.
  std::atomic<std::uint64_t> listed_classes_{0};
  static_assert(kClassCount <= 64);
};

}  // namespace headrace::detail::streamflow
