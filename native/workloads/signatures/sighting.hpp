#pragma once

#include "headrace/graph/batch.hpp"
#include "signatures/matcher.hpp"

namespace headrace::detail {

/// A match in the traffic. It ends in the payload of the packet at `row` of the lap.
struct Sighting {
  RowIndex row;
  Match match;

  auto operator<=>(const Sighting&) const = default;
};

}  // namespace headrace::detail
