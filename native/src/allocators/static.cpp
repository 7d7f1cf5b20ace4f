#include "headrace/memory/static.hpp"
#include "headrace/allocator.hpp"

namespace headrace::detail {

HEADRACE_ALLOCATOR(static) {
  part.description = "Takes all its memory before the clock starts, and never frees; needs tuples.";
  part.trait("shared");
  part.trait("sized_ahead");
  part.makes<StaticResource>();
}

}  // namespace headrace::detail
