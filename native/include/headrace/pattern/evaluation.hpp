#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {

/// `automatic` is the fastest way that the function allows; the other two are WindFlow's.
enum class Evaluation : std::uint8_t { automatic, incremental, whole };

inline Evaluation evaluation_named(std::string_view name) {
  static constexpr auto kEvaluations = std::to_array<Named<Evaluation>>({
      {"auto", Evaluation::automatic},
      {"incremental", Evaluation::incremental},
      {"whole", Evaluation::whole},
  });
  return find_named(kEvaluations, "evaluation", name);
}

}  // namespace headrace::detail
