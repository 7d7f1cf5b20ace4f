#pragma once

#include <cstddef>
#include <cstdint>

#include "headrace/pattern/pattern_options.hpp"

namespace headrace::detail {

enum class Farm : std::uint8_t { none, by_key, by_window, by_source };
enum class Stages : std::uint8_t { one, panes, map_reduce };

/// Pattern options in one form: an optional farm around one or two stages.
struct Shape {
  /// Throws `std::invalid_argument`, naming the option that is wrong.
  explicit Shape(const PatternOptions& options);

  /// Whether one worker gets all of a key's rows, and computes all of its count windows.
  [[nodiscard]] bool keeps_keys_whole() const noexcept {
    return farm != Farm::by_window && stages == Stages::one;
  }

  Farm farm = Farm::none;
  std::size_t replicas = 1;
  int farm_fusion = 0;

  Stages stages = Stages::one;
  std::size_t first_workers = 1;
  std::size_t second_workers = 1;
  int stage_fusion = 0;
};

}  // namespace headrace::detail
