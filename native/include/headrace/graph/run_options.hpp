#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace headrace::detail {

/// How a plan is run. None of this changes its results.
struct RunOptions {
  std::string wait = "adaptive";
  bool spin_yields = true;
  std::string allocator = "slab";
  std::size_t batch = 1024;   ///< most rows in a message
  std::size_t capacity = 64;  ///< most messages in a channel
  std::string pin = "compact";
  std::vector<int> cpus;  ///< empty for all that are allowed

  /// Throws `std::invalid_argument`, naming the option that is wrong.
  void check() const;

  [[nodiscard]] std::vector<int> cpus_in_pinning_order() const;
};

}  // namespace headrace::detail
