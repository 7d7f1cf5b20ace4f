#pragma once

#include <cstddef>
#include <optional>

#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"
#include "trial/lap.hpp"

namespace headrace::detail {

/// The mean size of a pane's skyline, over evenly spread panes that lie wholly within a lap of
/// points and are not empty. Nothing if there is no such pane.
std::optional<double> mean_pane_skyline(const Lap& lap, std::size_t dimensions,
                                        const WindowSpec& window, const PatternOptions& pattern);

}  // namespace headrace::detail
