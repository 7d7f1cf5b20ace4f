#pragma once

#include <cstddef>
#include <type_traits>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// Zeroed bytes that share no cache line with anything else. If they fill a page they are fresh
/// from the kernel, which puts each page near the thread that first writes it, not near this one.
class RingBytes {
 public:
  explicit RingBytes(std::size_t size);
  RingBytes(const RingBytes&) = delete;
  RingBytes& operator=(const RingBytes&) = delete;
  ~RingBytes();

  [[nodiscard]] void* data() const noexcept { return data_; }

 private:
  std::size_t size_;
  void* data_;
};

/// The slots of a ring. They start as zero bytes, and no constructor touches them.
template <class T>
class RingMemory {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  explicit RingMemory(std::size_t slots) : bytes_(slots * sizeof(T)) {}

  T& operator[](std::size_t index) const noexcept { return static_cast<T*>(bytes_.data())[index]; }

  /// For a consumer that is done with `count` slots from `first` on: clears the last slot of each
  /// cache line among them. The producer takes a line back from a writer about twice as fast as
  /// from a reader, if their cores are far apart.
  void disown(std::size_t first, std::size_t count) const noexcept {
    constexpr std::size_t kInLine = kCacheLine / sizeof(T);
    static_assert(kCacheLine % sizeof(T) == 0);
    T* const slots = &(*this)[0];
    for (std::size_t last = first | (kInLine - 1); last < first + count; last += kInLine) {
      slots[last] = T{};
    }
  }

 private:
  RingBytes bytes_;
};

}  // namespace headrace::detail
