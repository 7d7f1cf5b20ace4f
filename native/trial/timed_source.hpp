#pragma once

#include <cstddef>

#include "headrace/graph/node.hpp"
#include "trial/looped_input.hpp"
#include "trial/phase.hpp"
#include "trial/source_share.hpp"

namespace headrace::detail {

struct SourceSetup {
  std::size_t index;
  LoopedInput& input;
  SourceShare share;
  std::size_t block;  ///< most tuples to send at once
  bool stamps_all;    ///< for a kernel so slow that reading the clock does not show
};

/// Carries out `first` and each round after it. A source without rows ends at once.
NodePtr make_timed_source(const SourceSetup& setup, Round& first, Meters& meters);

}  // namespace headrace::detail
