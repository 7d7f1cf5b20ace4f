#include "application/digest.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "headrace/platform/short_bytes.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kRowsDigestedAtOnce = 256;
constexpr int kDigestBucketBits = 10;
constexpr std::size_t kDigestBuckets = std::size_t{1} << kDigestBucketBits;

/// A relative error of 1 is at most so many doubles away.
constexpr double kStepsInOne = 0x1p53;

constexpr std::uint64_t kDigestFactor = 0x9E3779B97F4A7C15;
constexpr std::uint64_t kOtherDigestFactor = 0xD6E8FEB86659FD93;

/// For any `hash`, different words give different results.
std::uint64_t hash_on(std::uint64_t hash, std::uint64_t word) noexcept {
  return std::rotl((hash ^ word) * kDigestFactor, 32);
}

std::uint64_t hash_on(std::uint64_t hash, std::string_view text) noexcept {
  constexpr std::size_t kPiece = 16;
  hash = hash_on(hash, text.size());
  for (;; text.remove_prefix(kPiece)) {
    const auto [low, high] = short_bytes(text.substr(0, kPiece));
    hash = hash_on(hash_on(hash, low), high);
    if (text.size() <= kPiece) return hash;
  }
}

}  // namespace

Tolerance::Tolerance(double relative, double absolute)
    : most_steps_(relative * kStepsInOne),
      floor_(std::min(absolute / std::max(relative, 1 / kStepsInOne),
                      std::numeric_limits<double>::max())) {
  const bool is_in_range = relative >= 0 && relative <= 1 && absolute >= 0;
  if (is_in_range) return;
  throw std::invalid_argument("tolerate() needs a share from 0 to 1, and an amount of 0 or more");
}

std::int64_t Tolerance::place_of(std::int64_t bits) const noexcept {
  const auto value = std::bit_cast<double>(bits);
  if (std::isnan(value)) return std::numeric_limits<std::int64_t>::max();
  const std::int64_t steps =
      std::bit_cast<std::int64_t>(std::abs(value) + floor_) - std::bit_cast<std::int64_t>(floor_);
  return bits < 0 ? -steps : steps;
}

bool Tolerance::agree(std::uint64_t one, std::uint64_t other, std::uint64_t places) const noexcept {
  return static_cast<double>(std::min(one - other, other - one)) <=
         most_steps_ * static_cast<double>(places);
}

void Digest::merge(const Digest& other) {
  results += other.results;
  exact += other.exact;
  reals.resize(other.reals.size());
  for (std::size_t bucket = 0; bucket < reals.size(); ++bucket) {
    reals[bucket].places += other.reals[bucket].places;
    reals[bucket].count += other.reals[bucket].count;
  }
}

Digester::Digester(std::span<const ColumnReader> columns, Tolerance tolerance)
    : tolerance_(tolerance), hashes_(kRowsDigestedAtOnce) {
  for (const ColumnReader& column : columns) {
    (column.type == ColumnType::real ? real_columns_ : exact_columns_).push_back(&column);
  }
  if (!real_columns_.empty()) digest_.reals.resize(kDigestBuckets);
  cells_.words.resize(kRowsDigestedAtOnce);
  cells_.texts.resize(kRowsDigestedAtOnce);
}

void Digester::add(const Batch& results) {
  digest_.results += results.size;
  if (results.size <= kRowsDigestedAtOnce) return add_few(results);
  for (std::size_t first = 0; first < results.size; first += kRowsDigestedAtOnce) {
    add_few(results.slice(first, std::min(kRowsDigestedAtOnce, results.size - first)));
  }
}

void Digester::add_few(const Batch& results) {
  const std::size_t rows = results.size;
  const std::span hashes(hashes_.data(), rows);
  const std::int64_t* const words = cells_.words.data();
  const std::string_view* const texts = cells_.texts.data();
  std::ranges::fill(hashes, kOtherDigestFactor);
  for (const ColumnReader* column : exact_columns_) {
    column->read(results, cells_);
    if (column->type == ColumnType::text) {
      for (std::size_t row = 0; row < rows; ++row) hashes[row] = hash_on(hashes[row], texts[row]);
      if (!cells_.made.empty()) cells_.made.clear();
    } else {
      for (std::size_t row = 0; row < rows; ++row)
        hashes[row] = hash_on(hashes[row], static_cast<std::uint64_t>(words[row]));
    }
  }
  std::uint64_t sum = 0;
  for (std::uint64_t& hash : hashes) {
    hash *= kOtherDigestFactor;
    sum += hash ^ (hash >> 32);
  }
  digest_.exact += sum;

  const Tolerance tolerance = tolerance_;
  Digest::Bucket* const buckets = digest_.reals.data();
  for (std::size_t column = 0; column < real_columns_.size(); ++column) {
    real_columns_[column]->read(results, cells_);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t first = hashes[row] >> (64 - kDigestBucketBits);
      Digest::Bucket& bucket = buckets[(first + column) % kDigestBuckets];
      bucket.places += static_cast<std::uint64_t>(tolerance.place_of(words[row]));
      ++bucket.count;
    }
  }
}

std::string Digester::fault_of(const Digest& actual) const {
  if (actual.results != digest_.results) {
    return std::to_string(actual.results) + " results came out, but its sequential run has " +
           std::to_string(digest_.results);
  }
  if (actual.exact != digest_.exact) return "the results are not those of its sequential run";
  const auto agree = [this](Digest::Bucket one, Digest::Bucket other) {
    return tolerance_.agree(one.places, other.places, one.count);
  };
  if (std::ranges::equal(actual.reals, digest_.reals, agree)) return "";
  return "floating-point results differ from those of its sequential run, by more than "
         "Application::tolerate allows";
}

}  // namespace headrace::detail
