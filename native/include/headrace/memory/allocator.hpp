#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>

#include "headrace/allocator.hpp"
#include "headrace/platform/registry.hpp"

namespace headrace::detail {

using Allocator = std::pmr::memory_resource;

/// The allocators of one run, by name. They live as long as this does.
class Allocators {
 public:
  explicit Allocators(KeyMap keys = {});
  Allocators(const Allocators&) = delete;
  Allocators& operator=(const Allocators&) = delete;
  ~Allocators();

  /// A new one, or the one for all threads if it is `shared`.
  Allocator& for_one_thread(std::string_view name);

  /// The most that they held of the malloc underneath; nothing if none stands on top of it.
  [[nodiscard]] std::optional<std::size_t> peak_bytes_held() const noexcept;

  /// One that is `sized_ahead` first only rehearses: it passes requests on to malloc, and adds up
  /// their sizes.
  [[nodiscard]] std::size_t rehearsed_static_bytes() const noexcept;

  /// Ends the rehearsal. Once, while no thread allocates.
  void reserve_static(std::size_t bytes);

 private:
  struct Made;
  std::unique_ptr<Made> made_;
};

const Registry<AllocatorPart>& allocator_parts();

/// Throws `Unsupported`, giving `reason`, unless any thread may free the allocator's blocks.
void require_remote_free(const AllocatorPart& part, const std::string& reason);

/// Returns the property that the allocator lacks; empty if none.
std::string check_conformance(const AllocatorPart& part, const KeyValues& keys,
                              const Announce& announce);

}  // namespace headrace::detail
