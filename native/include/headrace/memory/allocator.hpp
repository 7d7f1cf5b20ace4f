#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

using Allocator = std::pmr::memory_resource;

/// The allocators of one run, by name. They live as long as this does.
class Allocators {
 public:
  /// Throws `std::invalid_argument` for an unknown variant.
  explicit Allocators(std::string_view streamflow_variant = "superpages");
  Allocators(const Allocators&) = delete;
  Allocators& operator=(const Allocators&) = delete;
  ~Allocators();

  /// One that a single thread allocates from, and any thread frees to. Only "slab" needs that: the
  /// others are one for all threads. "malloc" passes each request on to this process's `malloc`.
  Allocator& for_one_thread(std::string_view name);

  /// The most that they held of the malloc underneath; nothing if only "malloc" was asked for.
  [[nodiscard]] std::optional<std::size_t> peak_bytes_held() const noexcept;

  /// "static" first only rehearses: it passes requests on to malloc, and adds up their sizes.
  [[nodiscard]] std::size_t rehearsed_static_bytes() const noexcept;

  /// Ends the rehearsal. Once, while no thread allocates.
  void reserve_static(std::size_t bytes);

 private:
  struct Kinds;
  std::unique_ptr<Kinds> kinds_;

  friend std::vector<std::string> allocator_names();
};

std::vector<std::string> allocator_names();

}  // namespace headrace::detail
