#include "headrace/allocator.hpp"
#include "headrace/memory/malloc_resource.hpp"

namespace headrace::detail {

HEADRACE_ALLOCATOR(malloc) {
  part.description = "Passes each request on to the process's malloc.";
  part.trait("shared");
  part.trait("from_malloc");
  part.makes<MallocResource>();
}

}  // namespace headrace::detail
