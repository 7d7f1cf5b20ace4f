#include "vector_kernels.hpp"

constinit const headrace::detail::VectorFolds headrace::detail::kAvx2Folds = Kernels<32>::table();
