#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

/// Fetches the next block of a source's array while the stages work on this one. A core can wait
/// for only so many cache lines at once, so memory is kept busy only if every loop asks for a share
/// that suits its length. The shares follow from the loops that the last block went through.
class ReadAhead {
 public:
  /// Before each block is sent.
  void start_block(const void* block, std::size_t bytes) noexcept {
    const std::size_t work = std::exchange(work_, 0);
    const bool fits_cache = bytes <= kLargestBlock && work != 0;
    next_ = reinterpret_cast<std::uintptr_t>(block) + (fits_cache ? bytes : kLeadOfFirstLoop);
    bytes_per_work_ = fits_cache ? (bytes + work - 1) / work : 0;
    bytes_of_first_loop_ = fits_cache ? 0 : bytes;
  }

  /// One loop's share. `kFetches` is 1 for a loop of a few instructions, and 2 for a longer one.
  template <std::size_t kFetches>
  class Share {
   public:
    Share(const Batch& batch, std::size_t rows) noexcept {
      ReadAhead* const all = batch.ahead;
      if (all == nullptr || rows == 0) return;
      next_ = all->next_;
      stride_ = all->bytes_of_first_loop_ != 0
                    ? std::exchange(all->bytes_of_first_loop_, 0) / (rows * kFetches)
                    : all->bytes_per_work_ * kFetches;
      all->next_ += rows * kFetches * stride_;
      all->work_ += rows * kFetches * kFetches;
    }

    /// Once for each row.
    [[gnu::always_inline]] void fetch() noexcept {
      for (std::size_t each = 0; each < kFetches; ++each) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the array
        __builtin_prefetch(reinterpret_cast<const void*>(next_));
        next_ += stride_;
      }
    }

   private:
    // An address that is not mapped would cost a walk of the page table for each row.
    std::uintptr_t next_ = reinterpret_cast<std::uintptr_t>(&kLargestBlock);
    std::size_t stride_ = 0;
  };

 private:
  /// A larger block would have left the cache before it is read, so its first loop fetches for
  /// itself.
  static constexpr std::size_t kLargestBlock = std::size_t{1} << 17;
  static constexpr std::size_t kLeadOfFirstLoop = 8192;

  std::uintptr_t next_ = 0;
  std::size_t bytes_per_work_ = 0;
  std::size_t bytes_of_first_loop_ = 0;
  std::size_t work_ = 0;
};

using LightLoop = ReadAhead::Share<1>;
using HeavyLoop = ReadAhead::Share<2>;

}  // namespace headrace::detail
