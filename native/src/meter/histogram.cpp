#include "headrace/meter/histogram.hpp"

#include <cmath>

namespace headrace::detail {

void Histogram::merge(const Histogram& other) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (std::size_t bucket = 0; bucket < other.counts_.size(); ++bucket)
    counts_[bucket] += other.counts_[bucket];
  total_ += other.total_;
  largest_ = std::max(largest_, other.largest_);
}

std::optional<Nanos> Histogram::quantile(double share) const noexcept {
  if (total_ == 0) return std::nullopt;
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(total_)));
  if (rank >= total_) return largest_;
  std::size_t bucket = 0;
  for (std::uint64_t seen = counts_[0]; seen == 0 || seen < rank;) seen += counts_[++bucket];
  return middle_of(bucket);
}

std::vector<std::pair<Nanos, std::uint64_t>> Histogram::buckets() const {
  std::vector<std::pair<Nanos, std::uint64_t>> filled;
  for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
    if (counts_[bucket] != 0) filled.emplace_back(middle_of(bucket), counts_[bucket]);
  }
  return filled;
}

Nanos Histogram::middle_of(std::size_t bucket) const noexcept {
  const std::size_t shift = std::max<std::size_t>(bucket >> kPrecisionBits, 1) - 1;
  const std::uint64_t lowest = (bucket - (shift << kPrecisionBits)) << shift;
  const std::uint64_t width = std::uint64_t{1} << shift;
  return std::min(static_cast<Nanos>(lowest + width / 2), largest_);
}

}  // namespace headrace::detail
