#include "headrace/allocator.hpp"
#include "headrace/memory/slab.hpp"

namespace headrace::detail {

HEADRACE_ALLOCATOR(slots) {
  part.description =
      "At batch=1, an 8-byte tuple needs no message: it lies in the channel. Otherwise slab.";
  part.trait("remote_free");
  part.trait("in_channel", "slab");
  part.makes<SlabResource>();
}

}  // namespace headrace::detail
