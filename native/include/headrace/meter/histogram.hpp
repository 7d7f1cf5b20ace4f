#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// Counts durations in 128 equal buckets per doubling, so a quantile is within 0.4%.
class Histogram {
 public:
  void record(Nanos duration, std::uint64_t times = 1) {
    duration = std::max<Nanos>(duration, 0);
    const std::size_t bucket = bucket_of(duration);
    if (bucket >= counts_.size()) [[unlikely]]
      counts_.resize(bucket + 1);
    counts_[bucket] += times;
    total_ += times;
    largest_ = std::max(largest_, duration);
  }

  void merge(const Histogram& other);

  [[nodiscard]] std::uint64_t count() const noexcept { return total_; }

  /// The least duration that `share` of the samples do not exceed; exact at 1, nothing if empty.
  [[nodiscard]] std::optional<Nanos> quantile(double share) const noexcept;

  /// The middle and the count of each bucket that is not empty, in order.
  [[nodiscard]] std::vector<std::pair<Nanos, std::uint64_t>> buckets() const;

 private:
  static constexpr int kPrecisionBits = 7;

  static std::size_t bucket_of(Nanos duration) noexcept {
    const auto value = static_cast<std::uint64_t>(duration);
    const int shift = std::max(static_cast<int>(std::bit_width(value)) - kPrecisionBits - 1, 0);
    return (static_cast<std::size_t>(shift) << kPrecisionBits) + (value >> shift);
  }

  [[nodiscard]] Nanos middle_of(std::size_t bucket) const noexcept;

  std::vector<std::uint64_t> counts_;
  std::uint64_t total_ = 0;
  Nanos largest_ = 0;
};

}  // namespace headrace::detail
