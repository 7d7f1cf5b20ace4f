#include "headrace/memory/streamflow.hpp"
#include "headrace/allocator.hpp"

namespace headrace::detail {

HEADRACE_ALLOCATOR(streamflow) {
  part.description = "A general allocator with page blocks that each belong to one thread.";
  part.choice("variant", {"headers", "headerless", "superpages"},
              "Objects with a header, without one, or without one and in huge pages.")
      .by_default("superpages");
  part.trait("shared");
  part.make =
      [](const KeyValues& keys,
         std::pmr::memory_resource& upstream) -> std::unique_ptr<std::pmr::memory_resource> {
    using enum StreamflowResource::Variant;
    const std::string& name = keys.choice("variant");
    const auto headless = name == "headerless" ? headerless : superpages;
    return std::make_unique<StreamflowResource>(name == "headers" ? headers : headless, upstream);
  };
}

}  // namespace headrace::detail
