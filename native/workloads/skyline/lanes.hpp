#pragma once

// The comparisons of points, for each instruction set. No vector crosses a call, so a generic loop
// can use them, and inlines them once it is itself flattened into a function of the same target.

#include <array>
#include <cstddef>
#include <cstdint>

#include "skyline/point.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace headrace::detail {

inline constexpr unsigned kAllDimensions = (1U << kMostDimensions) - 1;

/// Points stored by dimension, so that one comparison meets several.
struct alignas(64) PointBlock {
  static constexpr std::size_t kPoints = 8;
  std::array<std::array<double, kPoints>, kMostDimensions> columns;
};

/// Whether a point under test may be equal to one in a block. Ruling that out halves the work.
enum class Twins : bool { impossible, possible };

/// The dimensions that a test has to compare.
template <std::size_t kCount>
using Dimensions = std::array<std::size_t, kCount>;

struct PortableLanes {
  using Values = double __attribute__((vector_size(16)));
  using Words = std::uint64_t __attribute__((vector_size(16)));

  static bool any(const Words& words) { return (words[0] | words[1]) != 0; }

  /// A bit for each dimension in which `a` is no larger than `b`.
  static unsigned at_most(const Point& a, const Point& b) {
    unsigned bits = 0;
    for (std::size_t d = 0; d < kMostDimensions; ++d) {
      bits |= static_cast<unsigned>(a.values[d] <= b.values[d]) << d;
    }
    return bits;
  }

  /// Not zero if a point of `block` dominates `point`.
  template <Twins kTwins, std::size_t kCount>
  static unsigned dominators(const PointBlock& block, const Point& point,
                             const Dimensions<kCount>& dimensions) {
    using Truths = decltype(Values{} < Values{});
    Truths found{};
    for (std::size_t lane = 0; lane < PointBlock::kPoints; lane += 2) {
      Truths larger{};
      Truths smaller = kTwins == Twins::possible ? Truths{} : ~Truths{};
      for (const std::size_t d : dimensions) {
        const Values theirs{block.columns[d][lane], block.columns[d][lane + 1]};
        larger |= theirs > point.values[d];
        smaller |= theirs < point.values[d];
      }
      found |= smaller & ~larger;
    }
    return static_cast<unsigned>(found[0] | found[1]);
  }
};

#ifdef __x86_64__

struct Avx2Lanes {
  using Values = double __attribute__((vector_size(32)));
  using Words = std::uint64_t __attribute__((vector_size(32)));

  __attribute__((target("avx2"))) static bool any(const Words& words) {
    const auto bits = reinterpret_cast<__m256i>(words);
    return _mm256_testz_si256(bits, bits) == 0;
  }

  __attribute__((target("avx2"))) static unsigned at_most(const Point& a, const Point& b) {
    unsigned bits = 0;
    for (std::size_t d = 0; d < kMostDimensions; d += 4) {
      const __m256d truths =
          _mm256_cmp_pd(_mm256_loadu_pd(&a.values[d]), _mm256_loadu_pd(&b.values[d]), _CMP_LE_OQ);
      bits |= static_cast<unsigned>(_mm256_movemask_pd(truths)) << d;
    }
    return bits;
  }

  template <Twins kTwins, std::size_t kCount>
  __attribute__((target("avx2"))) static unsigned dominators(const PointBlock& block,
                                                             const Point& point,
                                                             const Dimensions<kCount>& dimensions) {
    int found = 0;
    for (std::size_t lane = 0; lane < PointBlock::kPoints; lane += 4) {
      __m256d larger = _mm256_setzero_pd();
      __m256d smaller = _mm256_setzero_pd();
      for (const std::size_t d : dimensions) {
        const __m256d theirs = _mm256_load_pd(&block.columns[d][lane]);
        const __m256d ours = _mm256_set1_pd(point.values[d]);
        larger = _mm256_or_pd(larger, _mm256_cmp_pd(theirs, ours, _CMP_GT_OQ));
        smaller = _mm256_or_pd(smaller, _mm256_cmp_pd(theirs, ours, _CMP_LT_OQ));
      }
      const int distinct = kTwins == Twins::possible ? _mm256_movemask_pd(smaller) : 0xF;
      found |= distinct & ~_mm256_movemask_pd(larger);
    }
    return static_cast<unsigned>(found);
  }
};

struct Avx512Lanes {
  using Values = double __attribute__((vector_size(64)));
  using Words = std::uint64_t __attribute__((vector_size(64)));

  __attribute__((target("avx512f,avx512dq"))) static unsigned nonzero(const Words& words) {
    const auto bits = reinterpret_cast<__m512i>(words);
    return _mm512_test_epi64_mask(bits, bits);
  }

  __attribute__((target("avx512f,avx512dq"))) static bool any(const Words& words) {
    return nonzero(words) != 0;
  }

  __attribute__((target("avx512f,avx512dq"))) static unsigned at_most(const Point& a,
                                                                      const Point& b) {
    return _mm512_cmp_pd_mask(_mm512_loadu_pd(a.values.data()), _mm512_loadu_pd(b.values.data()),
                              _CMP_LE_OQ);
  }

  template <Twins kTwins, std::size_t kCount>
  __attribute__((target("avx512f,avx512dq"))) static unsigned dominators(
      const PointBlock& block, const Point& point, const Dimensions<kCount>& dimensions) {
    // Of two equal values, such as 0 and -0, max and min give the second. These run on more ports
    // than comparisons into masks do.
    Words larger{};
    Words smaller{};
    for (const std::size_t d : dimensions) {
      const __m512d theirs = _mm512_load_pd(block.columns[d].data());
      const __m512d ours = _mm512_set1_pd(point.values[d]);
      const auto bits = reinterpret_cast<Words>(ours);
      larger |= reinterpret_cast<Words>(_mm512_maskz_max_pd(0xFF, theirs, ours)) ^ bits;
      smaller |= reinterpret_cast<Words>(_mm512_maskz_min_pd(0xFF, theirs, ours)) ^ bits;
    }
    return (kTwins == Twins::possible ? nonzero(smaller) : 0xFFU) & ~nonzero(larger);
  }
};

#endif

}  // namespace headrace::detail
