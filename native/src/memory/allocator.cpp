#include "headrace/memory/allocator.hpp"

#include <array>
#include <deque>

#include "headrace/memory/malloc_resource.hpp"
#include "headrace/memory/metered_resource.hpp"
#include "headrace/memory/pool_resource.hpp"
#include "headrace/memory/slab.hpp"
#include "headrace/memory/static.hpp"
#include "headrace/memory/streamflow.hpp"
#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

using Variant = StreamflowResource::Variant;

constexpr auto kVariants = std::to_array<Named<Variant>>({
    {"headers", Variant::headers},
    {"headerless", Variant::headerless},
    {"superpages", Variant::superpages},
});

}  // namespace

struct Allocators::Kinds {
  static constexpr auto table() {
    return std::to_array<Named<Allocator& (*)(Kinds&)>>({
        {"malloc", [](Kinds&) -> Allocator& { return malloc_resource(); }},
        {"slab", [](Kinds& all) -> Allocator& { return all.slabs.emplace_back(all.upstream()); }},
        {"static", [](Kinds& all) -> Allocator& { return all.static_memory(); }},
        {"pool", [](Kinds& all) -> Allocator& { return all.pool(); }},
        {"streamflow", [](Kinds& all) -> Allocator& { return all.streamflow(); }},
    });
  }

  MeteredResource& upstream() { return meter ? *meter : meter.emplace(malloc_resource()); }

  StaticResource& static_memory() {
    if (fixed == nullptr) fixed.reset(new StaticResource(upstream()));
    return *fixed;
  }

  PoolResource& pool() {
    if (pools == nullptr) pools = std::make_unique<PoolResource>(upstream());
    return *pools;
  }

  StreamflowResource& streamflow() {
    return general ? *general : general.emplace(variant, upstream());
  }

  Variant variant = Variant::superpages;
  std::optional<MeteredResource> meter;
  std::deque<SlabResource> slabs;
  std::unique_ptr<StaticResource> fixed;
  std::unique_ptr<PoolResource> pools;
  std::optional<StreamflowResource> general;
};

Allocators::Allocators(std::string_view streamflow_variant) : kinds_(std::make_unique<Kinds>()) {
  kinds_->variant = find_named(kVariants, "Streamflow variant", streamflow_variant);
}

Allocators::~Allocators() = default;

Allocator& Allocators::for_one_thread(std::string_view name) {
  // What does not fit in a channel's slots comes from slabs.
  return find_named(Kinds::table(), "allocator", name == "slots" ? "slab" : name)(*kinds_);
}

std::optional<std::size_t> Allocators::peak_bytes_held() const noexcept {
  if (!kinds_->meter) return std::nullopt;
  return kinds_->meter->peak_bytes();
}

std::size_t Allocators::rehearsed_static_bytes() const noexcept {
  return kinds_->fixed != nullptr ? kinds_->fixed->rehearsed_bytes_.load() : 0;
}

void Allocators::reserve_static(std::size_t bytes) { kinds_->static_memory().reserve(bytes); }

std::vector<std::string> allocator_names() { return names_in(Allocators::Kinds::table()); }

}  // namespace headrace::detail
