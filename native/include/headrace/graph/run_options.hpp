#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace headrace::detail {

/// How a message reaches several receivers: one copy with a count of them, or a copy for each.
enum class Ownership : std::uint8_t { wrapper, copy };

/// How a plan is run. None of this changes its results.
struct RunOptions {
  std::string wait = "adaptive";
  bool spin_yields = true;
  std::string ownership = "wrapper";
  std::string allocator = "slab";
  std::size_t batch = 1024;   ///< most rows in a message
  std::size_t capacity = 64;  ///< most messages in a channel
  std::string pin = "compact";
  std::vector<int> cpus;  ///< empty for all that are allowed

  /// Throws `std::invalid_argument`, naming the option that is wrong.
  void check() const;

  [[nodiscard]] Ownership ownership_scheme() const;
  [[nodiscard]] std::vector<int> cpus_in_pinning_order() const;
};

}  // namespace headrace::detail
