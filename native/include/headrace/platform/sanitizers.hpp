#pragma once

#include <cstddef>

#ifdef __has_feature
#define HEADRACE_HAS_FEATURE(feature) __has_feature(feature)
#else
#define HEADRACE_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || HEADRACE_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

namespace headrace::detail {

#if defined(__SANITIZE_THREAD__) || HEADRACE_HAS_FEATURE(thread_sanitizer)
inline constexpr bool kThreadSanitizer = true;
#else
inline constexpr bool kThreadSanitizer = false;
#endif

// Our allocators mark their free blocks, or AddressSanitizer would see only whole slabs.
#if defined(__SANITIZE_ADDRESS__) || HEADRACE_HAS_FEATURE(address_sanitizer)
inline constexpr bool kAddressSanitizer = true;
inline void poison(void* start, std::size_t bytes) { ASAN_POISON_MEMORY_REGION(start, bytes); }
inline void unpoison(void* start, std::size_t bytes) { ASAN_UNPOISON_MEMORY_REGION(start, bytes); }
#else
inline constexpr bool kAddressSanitizer = false;
inline void poison(void* /*start*/, std::size_t /*bytes*/) {}
inline void unpoison(void* /*start*/, std::size_t /*bytes*/) {}
#endif

}  // namespace headrace::detail
