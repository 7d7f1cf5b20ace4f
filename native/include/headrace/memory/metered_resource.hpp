#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>

namespace headrace::detail {

/// Counts what is taken from `upstream`. Any thread may call it.
class MeteredResource final : public std::pmr::memory_resource {
 public:
  explicit MeteredResource(std::pmr::memory_resource& upstream) : upstream_(upstream) {}

  [[nodiscard]] std::size_t peak_bytes() const noexcept { return peak_bytes_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* block = upstream_.allocate(bytes, alignment);
    const std::size_t held = bytes_ += bytes;
    std::size_t peak = peak_bytes_;
    while (peak < held && !peak_bytes_.compare_exchange_weak(peak, held)) {
    }
    return block;
  }

  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    bytes_ -= bytes;
    upstream_.deallocate(block, bytes, alignment);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::pmr::memory_resource& upstream_;
  std::atomic<std::size_t> bytes_{0};
  std::atomic<std::size_t> peak_bytes_{0};
};

}  // namespace headrace::detail
