#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// How `actual` differs from `aggregate` of `values`; empty if by no more than rounding.
std::string check_aggregate(std::string_view aggregate, std::vector<double> values, double actual);

}  // namespace headrace::detail
