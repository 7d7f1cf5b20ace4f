#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

VectorIsa best_vector_isa() noexcept {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return VectorIsa::avx512;
  }
  if (__builtin_cpu_supports("avx2")) return VectorIsa::avx2;
#endif
  return VectorIsa::baseline;
}

std::string_view name_of(VectorIsa isa) noexcept {
  if (isa == VectorIsa::avx512) return "avx512";
  return isa == VectorIsa::avx2 ? "avx2" : "baseline";
}

}  // namespace headrace::detail
