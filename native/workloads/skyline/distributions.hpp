#pragma once

// The synthetic points of Börzsönyi, Kossmann and Stocker, "The Skyline Operator".

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "skyline/point.hpp"
#include "trial/twister.hpp"

namespace headrace::detail {

enum class Distribution : std::uint8_t { independent, correlated, anticorrelated };

inline constexpr auto kDistributions = std::to_array<Named<Distribution>>({
    {"independent", Distribution::independent},
    {"correlated", Distribution::correlated},
    {"anticorrelated", Distribution::anticorrelated},
});

inline Distribution distribution_named(std::string_view name) {
  return find_named(kDistributions, "skyline.distribution", name);
}

/// Points in the unit cube, all at time 0.
std::vector<Point> draw_points(std::size_t count, std::size_t dimensions, Distribution distribution,
                               Twister& random);

}  // namespace headrace::detail
