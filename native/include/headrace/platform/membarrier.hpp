#pragma once

namespace headrace::detail {

/// Whether `fence_all_threads` can be used. The first call registers the process, which takes
/// milliseconds once other threads exist. False under ThreadSanitizer, which cannot model it.
bool membarrier_available() noexcept;

/// Acts as a full fence on every running thread of this process. False if the kernel refused.
[[nodiscard]] bool fence_all_threads() noexcept;

}  // namespace headrace::detail
