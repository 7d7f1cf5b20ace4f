#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace headrace::detail {

inline constexpr std::size_t kCacheLine = 64;

/// Data written by different threads stays this far apart: prefetchers pull lines in pairs.
inline constexpr std::size_t kFalseSharingRange = 2 * kCacheLine;

/// One step of a spin loop.
inline void cpu_relax() noexcept {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
}

/// Asks for sole ownership of the line at `address`.
inline void prefetch_for_writing(const void* address) noexcept {
#ifdef __x86_64__
  // The builtin only reads unless built for a newer CPU. Older ones take this for a no-op.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

enum class VectorIsa : std::uint8_t { baseline, avx2, avx512 };

/// The widest instruction set that this CPU runs.
VectorIsa best_vector_isa() noexcept;

std::string_view name_of(VectorIsa isa) noexcept;

}  // namespace headrace::detail
