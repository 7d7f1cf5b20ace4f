#pragma once

#include <span>
#include <string>

#include "algotrader/forecast.hpp"

namespace headrace::detail {

/// What is wrong with `forecast` for a window of one quote or more; empty if nothing is. It runs
/// none of the kernel's code and no solver: it tests what must hold of any right answer.
std::string check_forecast(std::span<const Quote> quotes, const Forecast& forecast,
                           const ForecastOptions& options);

}  // namespace headrace::detail
