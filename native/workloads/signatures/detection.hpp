#pragma once

#include "headrace/graph/batch.hpp"
#include "signatures/matcher.hpp"

namespace headrace::detail {

/// A match in the traffic. The packet at `row` of the lap is the first with which all its bytes
/// have come and its flow is known as HTTP. Its end counts in sequence numbers from that one's
/// payload.
struct Detection {
  RowIndex row;
  Match match;

  auto operator<=>(const Detection&) const = default;
};

}  // namespace headrace::detail
