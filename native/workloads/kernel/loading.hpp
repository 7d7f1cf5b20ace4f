#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "headrace/builder/kernel_forms.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

// Both functions run a user's code, so they belong in a process of their own. `kernel.library` is
// the compiled file, and `kernel.params` has each name and each value, ended by NUL.

ErasedKernel load_kernel(const Settings& settings);

struct KernelFacts {
  std::string refusal;  ///< what is wrong with the file or its parameters; empty if nothing is
  std::size_t columns = 0;
  bool splits = false;
  std::vector<std::string> params;  ///< those that it asked for
};

/// The kernel's own exceptions pass.
KernelFacts examine_kernel(const Settings& settings);

}  // namespace headrace::detail
