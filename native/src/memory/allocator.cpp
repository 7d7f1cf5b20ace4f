#include "headrace/memory/allocator.hpp"

#include <vector>

#include "headrace/memory/malloc_resource.hpp"
#include "headrace/memory/metered_resource.hpp"
#include "headrace/memory/static.hpp"

namespace headrace::detail {

const Registry<AllocatorPart>& allocator_parts() {
  static const Registry<AllocatorPart> all("allocator",
                                           {
                                               HEADRACE_BUILT_IN(AllocatorPart, malloc),
                                               HEADRACE_BUILT_IN(AllocatorPart, slab),
                                               HEADRACE_BUILT_IN(AllocatorPart, static),
                                               HEADRACE_BUILT_IN(AllocatorPart, pool),
                                               HEADRACE_BUILT_IN(AllocatorPart, streamflow),
                                               HEADRACE_BUILT_IN(AllocatorPart, slots),
                                           });
  return all;
}

void require_remote_free(const AllocatorPart& part, const std::string& reason) {
  if (part.make == nullptr || part.has("remote_free") || part.has("shared")) return;
  throw Unsupported(reason + ", and the allocator " + part.name +
                    " does not say that another thread may free; if it may, give it the trait "
                    "remote_free");
}

struct Allocators::Made {
  KeyMap keys;
  MeteredResource upstream{malloc_resource()};
  bool holds_memory = false;
  std::vector<std::unique_ptr<Allocator>> all;
  std::map<const AllocatorPart*, Allocator*> shared;
  StaticResource* sized_ahead = nullptr;
};

Allocators::Allocators(KeyMap keys) : made_(std::make_unique<Made>()) {
  made_->keys = std::move(keys);
}

Allocators::~Allocators() = default;

Allocator& Allocators::for_one_thread(std::string_view name) {
  const AllocatorPart& part = allocator_parts().find_usable(name);
  if (made_->shared.contains(&part)) return *made_->shared[&part];
  Allocator& made =
      *made_->all.emplace_back(part.make(KeyValues(part, made_->keys), made_->upstream));
  if (part.has("shared")) made_->shared[&part] = &made;
  if (part.has("sized_ahead")) made_->sized_ahead = &dynamic_cast<StaticResource&>(made);
  if (!part.has("from_malloc")) made_->holds_memory = true;
  return made;
}

std::optional<std::size_t> Allocators::peak_bytes_held() const noexcept {
  return made_->holds_memory ? std::optional(made_->upstream.peak_bytes()) : std::nullopt;
}

std::size_t Allocators::rehearsed_static_bytes() const noexcept {
  return made_->sized_ahead != nullptr ? made_->sized_ahead->rehearsed_bytes() : 0;
}

void Allocators::reserve_static(std::size_t bytes) {
  if (made_->sized_ahead != nullptr) made_->sized_ahead->reserve(bytes);
}

}  // namespace headrace::detail
