#include "headrace/memory/allocator.hpp"

#include <array>

#include "headrace/memory/malloc_resource.hpp"
#include "headrace/memory/slab.hpp"
#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

using Factory = std::unique_ptr<Allocator> (*)();

template <class Resource>
std::unique_ptr<Allocator> make() {
  return std::make_unique<Resource>();
}

constexpr auto kAllocators = std::to_array<Named<Factory>>({
    {"malloc", make<MallocResource>},
    {"slab", make<SlabResource>},
});

}  // namespace

std::unique_ptr<Allocator> make_allocator(std::string_view name) {
  return find_named(kAllocators, "allocator", name)();
}

std::vector<std::string> allocator_names() { return names_in(kAllocators); }

}  // namespace headrace::detail
