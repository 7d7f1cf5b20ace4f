#include "headrace/memory/slab.hpp"
#include "headrace/allocator.hpp"

namespace headrace::detail {

HEADRACE_ALLOCATOR(slab) {
  part.description =
      "Serves messages from per-thread slabs, on top of glibc or, as slab+NAME, any malloc.";
  part.trait("remote_free");
  part.makes<SlabResource>();
}

}  // namespace headrace::detail
