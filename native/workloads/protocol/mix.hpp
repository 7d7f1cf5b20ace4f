#pragma once

#include <cstdint>
#include <vector>

#include "packets/traffic.hpp"
#include "protocol/labels.hpp"

namespace headrace::detail {

/// A lap, and the label that each of its packets should get.
struct LabelledTraffic {
  Traffic traffic;
  std::vector<Label> labels;
};

/// Interleaved flows of every known protocol and of some others. The labels follow from what each
/// flow was made to be, and owe nothing to the decoder or the identifier.
LabelledTraffic generate_mix(std::uint32_t flows, std::uint64_t seed);

}  // namespace headrace::detail
