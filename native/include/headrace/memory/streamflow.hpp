#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>

#include "headrace/memory/malloc_resource.hpp"

namespace headrace::detail {

namespace streamflow {
class Heaps;
}

/// The Streamflow allocator of Schneider et al. (2006). Any thread allocates and any thread frees.
/// `upstream` must be thread-safe. It supplies memory 2 MiB at a time, and gets all of that back
/// from the destructor. It also serves objects over 16 KiB, which their users must free.
class StreamflowResource final : public std::pmr::memory_resource {
 public:
  enum class Variant : std::uint8_t {
    headers,     ///< 16 bytes before each object lead to its page block
    headerless,  ///< an object's address leads to its page block
    superpages,  ///< headerless, in transparent huge pages
  };

  explicit StreamflowResource(Variant variant = Variant::superpages,
                              std::pmr::memory_resource& upstream = malloc_resource());
  StreamflowResource(const StreamflowResource&) = delete;
  StreamflowResource& operator=(const StreamflowResource&) = delete;
  ~StreamflowResource() override;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* object, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  void* allocate_otherwise(std::size_t bytes, std::size_t alignment);
  void deallocate_otherwise(void* object, std::size_t bytes, std::size_t alignment);

  std::shared_ptr<streamflow::Heaps> heaps_;
  /// Requests up to this size are served without a header. Zero in the variant with headers.
  std::size_t largest_headerless_;
  std::pmr::memory_resource& upstream_;
};

}  // namespace headrace::detail
