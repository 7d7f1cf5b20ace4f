#pragma once

// Each is far above real use, and refused before anything of its size is allocated. The Python keys
// take `kMostWorkers` from here.

namespace headrace::detail {

inline constexpr long long kMostWorkers = 512;
inline constexpr long long kMostWorkersInAll = 1024;
inline constexpr long long kMostInBatchOrChannel = 1 << 20;
inline constexpr long long kMostOverlap = 100'000'000;

}  // namespace headrace::detail
