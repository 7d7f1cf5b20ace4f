#pragma once

#include <cstddef>
#include <cstdint>

#include "headrace/graph/node.hpp"
#include "trial/looped_input.hpp"
#include "trial/phase.hpp"

namespace headrace::detail {

struct SourceSetup {
  std::size_t index;
  LoopedInput& input;

  // A source's share of any count or rate is that of its rows among all the sources'.
  std::uint64_t rows;
  std::uint64_t rows_before;
  std::uint64_t all_rows;

  std::size_t block;  ///< most tuples to send at once
  bool stamps_all;    ///< for a kernel so slow that reading the clock does not show
};

/// Carries out `first` and each round after it. A source without rows ends at once.
NodePtr make_timed_source(const SourceSetup& setup, Round& first, Meters& meters);

}  // namespace headrace::detail
