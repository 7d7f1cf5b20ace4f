#include "headrace/window/vector_folds.hpp"

#include "vector_kernels.hpp"

namespace headrace::detail {

const VectorFolds& vector_folds([[maybe_unused]] VectorIsa isa) noexcept {
#ifdef __x86_64__
  if (isa == VectorIsa::avx512) return kAvx512Folds;
  if (isa == VectorIsa::avx2) return kAvx2Folds;
#endif
  static constexpr VectorFolds baseline = Kernels<16>::table();
  return baseline;
}

}  // namespace headrace::detail
