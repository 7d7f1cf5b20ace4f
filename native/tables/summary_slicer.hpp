#pragma once

#include <memory>

#include "headrace/pattern/query.hpp"
#include "summariser.hpp"

namespace headrace::detail {

/// Time windows of statistics without quantiles. The tuples are the numbers of rows, and
/// the results are `Cells`.
WindowFunction sliced_summaries(const std::shared_ptr<const Summariser>& summariser);

}  // namespace headrace::detail
