#include "vector_kernels.hpp"

constinit const headrace::detail::VectorFolds headrace::detail::kAvx512Folds = Kernels<64>::table();
