#pragma once

#include <cstddef>
#include <string_view>

#include "headrace/memory/allocator.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

double free_bytes(const Settings& settings);

/// Throws `Unsupported`, saying `what` needs how much and giving `advice`, unless `needed_bytes`
/// leave a margin of `free_bytes`.
void require_spare_memory(double needed_bytes, double free_bytes, std::string_view what,
                          std::string_view advice);

/// The allocators of a trial, as its settings want them.
class TrialMemory {
 public:
  explicit TrialMemory(const Settings& settings);

  [[nodiscard]] Allocators& allocators() noexcept { return allocators_; }

  /// Gives the static allocator room for `bytes` of blocks, to be taken by `threads` threads.
  /// Throws `Unsupported` if the machine has less to spare.
  void reserve_static(double bytes, std::size_t threads);

  /// Needs `report.threads`.
  void add_to(Report& report) const;

 private:
  Allocators allocators_;
  double free_bytes_;
};

}  // namespace headrace::detail
