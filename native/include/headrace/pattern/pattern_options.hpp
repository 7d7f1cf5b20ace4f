#pragma once

#include <cstddef>
#include <string>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {

/// How a query is spread over threads. None of this changes which results it has.
struct PatternOptions {
  std::string pattern = "key_farm";

  /// Replicas of the outermost farm; in a two-stage pattern alone, those of its heavy stage.
  std::size_t workers = 1;
  std::size_t first_workers = 1;
  std::size_t second_workers = 1;

  /// Transformation levels, 0 to 2, of the outermost pattern and of the one nested in it.
  int fusion = 0;
  int inner_fusion = 0;

  bool chain = true;    ///< light nodes share their neighbours' threads
  bool ordered = true;  ///< each key's results arrive in the order of their windows
};

}  // namespace headrace::detail
