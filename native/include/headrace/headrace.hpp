#pragma once

// The C++ library: start with `from`, `source` or `sources`. What is in `headrace::detail`, and the
// names of all other headers, are private and may change.

#include "headrace/builder/sources.hpp"
