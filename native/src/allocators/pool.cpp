#include "headrace/allocator.hpp"
#include "headrace/memory/pool_resource.hpp"

namespace headrace::detail {

HEADRACE_ALLOCATOR(pool) {
  part.description =
      "Keeps a free list for each thread and size, and gives no memory back until the end.";
  part.trait("shared");
  part.makes<PoolResource>();
}

}  // namespace headrace::detail
