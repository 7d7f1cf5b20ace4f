#include "headrace/platform/membarrier.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "headrace/platform/sanitizers.hpp"

namespace headrace::detail {

bool membarrier_available() noexcept {
  static const bool available =
      !kThreadSanitizer &&
      syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
      fence_all_threads();
  return available;
}

bool fence_all_threads() noexcept {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

}  // namespace headrace::detail
