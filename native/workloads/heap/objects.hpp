#pragma once

// The objects that the allocator benchmarks allocate: their sizes, and the checks on them.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/part.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// What a benchmark writes at the start of an object. No two live objects have the same.
using Mark = std::uint64_t;

inline constexpr std::size_t kObjectAlignment = alignof(Mark);
inline constexpr Mark kMarkFactor = 0x9e3779b97f4a7c15;

inline void write_mark(void* object, Mark mark) noexcept {
  std::memcpy(object, &mark, sizeof mark);
}

inline Mark mark_in(const void* object) noexcept {
  Mark mark = 0;
  std::memcpy(&mark, object, sizeof mark);
  return mark;
}

/// A linear congruential generator: a better one would cost as much as an allocation.
class QuickRandom {
 public:
  QuickRandom(std::uint64_t seed, std::size_t thread) noexcept
      : state_((seed * kMarkFactor + thread) * kMarkFactor) {}

  std::uint64_t next() noexcept {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return state_;
  }

  std::uint32_t below(std::uint32_t bound) noexcept {
    return static_cast<std::uint32_t>((next() >> 32) * bound >> 32);
  }

 private:
  std::uint64_t state_;
};

inline constexpr std::int64_t kLargestObject = 1'000'000'000;
inline constexpr std::int64_t kMostObjects = 1'000'000'000;

/// Sizes in bytes, all equally likely.
struct SizeRange {
  /// The keys `min_size` and `max_size` of `workload`.
  static SizeRange of(const Settings& settings, const std::string& workload);

  /// Declares those keys, with this range as their defaults.
  void declare_in(Declaration& part) const;

  std::uint32_t draw(QuickRandom& random) const noexcept {
    return least + random.below(most - least + 1);
  }

  /// What `count` objects take with their alignment, in all but one of many million trials.
  [[nodiscard]] double bytes_of(double count) const noexcept;

  std::uint32_t least;
  std::uint32_t most;
};

struct HeapObject {
  void* address = nullptr;
  std::uint32_t size = 0;
};

/// Says how live `objects` are not aligned, not disjoint, or do not hold what is written to them.
/// Empty if they are sound. It overwrites them.
std::string_view fault_among(std::vector<HeapObject> objects);

}  // namespace headrace::detail
