#pragma once

// The C++ library: start with `from`, `source` or `sources`. What is in `headrace::detail`, and the
// names of all other headers, are private and may change.

#include "headrace/builder/sources.hpp"
#include "headrace/builder/text.hpp"
#include "headrace/memory/slab.hpp"
#include "headrace/memory/static.hpp"
#include "headrace/memory/streamflow.hpp"

namespace headrace {

using detail::SlabResource;
using detail::StaticResource;
using detail::StreamflowResource;

}  // namespace headrace
