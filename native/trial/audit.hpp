#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/window/sessions.hpp"

namespace headrace::detail {

/// The count and the checksum of a set of windows, each known by its key and its last position.
class WindowTally {
 public:
  explicit WindowTally(std::uint64_t seed) : seed_(seed * kOdd + kOtherOdd) {}

  /// Returns a hash of the window, which the seed makes as good as random.
  std::uint64_t add(KeyId key, Position last) noexcept {
    std::uint64_t hash = (static_cast<std::uint64_t>(last) + key * kOdd + seed_) * kOtherOdd;
    hash = (hash ^ (hash >> 32)) * kOdd;
    checksum_ += hash;
    ++count_;
    return hash;
  }

  /// A session's start does not follow from its end.
  std::uint64_t add_session(KeyId key, Position start, Position last) noexcept {
    const std::uint64_t hash = add(key, last);
    checksum_ += (hash | 1) * static_cast<std::uint64_t>(start);
    return hash;
  }

  /// Both must have the same seed.
  void merge(const WindowTally& other) noexcept {
    count_ += other.count_;
    checksum_ += other.checksum_;
  }

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

  /// How this differs from what the reference expects; empty if it does not.
  [[nodiscard]] std::string difference_from(const WindowTally& expected) const {
    if (count_ != expected.count_) {
      return "wrong result: " + std::to_string(count_) +
             " windows came out, but the reference has " + std::to_string(expected.count_);
    }
    if (checksum_ == expected.checksum_) return "";
    return "wrong result: the windows that came out are not those of the reference";
  }

 private:
  static constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15;
  static constexpr std::uint64_t kOtherOdd = 0xD6E8FEB86659FD93;

  std::uint64_t seed_;
  std::uint64_t count_ = 0;
  std::uint64_t checksum_ = 0;
};

/// What a run keeps for checking: the tally of all its results, and a sample of bounded size in
/// which each result, from the first to the last, has the same chance.
template <class Result>
class Audit {
 public:
  struct Sample {
    std::uint64_t hash;
    KeyId key;
    Position last;
    Result result;
  };

  Audit(std::uint64_t seed, std::size_t most_samples) : tally_(seed), most_samples_(most_samples) {}

  template <class KeyOf>
  void add(const Batch& batch, const KeyOf& key_of) {
    WindowTally tally = tally_;
    const auto results = batch.tuples_as<Result>();
    for (std::size_t row = 0; row < results.size(); ++row) {
      const KeyId key = key_of(batch.keys[row]);
      std::uint64_t hash = 0;
      if constexpr (kIsSession<Result>) {
        hash = tally.add_session(key, results[row].start, batch.positions[row]);
      } else {
        hash = tally.add(key, batch.positions[row]);
      }
      if (hash <= limit_) [[unlikely]] {
        keep({hash, key, batch.positions[row], results[row]});
      }
    }
    tally_ = tally;
  }

  void merge(const Audit& other) {
    tally_.merge(other.tally_);
    for (const Sample& sample : other.samples_) keep(sample);
  }

  [[nodiscard]] const WindowTally& tally() const noexcept { return tally_; }
  [[nodiscard]] const std::vector<Sample>& samples() const noexcept { return samples_; }

 private:
  /// The sample is a heap of the results with the smallest hashes.
  [[gnu::noinline]] void keep(const Sample& sample) {
    samples_.push_back(sample);
    std::ranges::push_heap(samples_, {}, &Sample::hash);
    if (samples_.size() <= most_samples_) return;
    limit_ = samples_.front().hash;
    std::ranges::pop_heap(samples_, {}, &Sample::hash);
    samples_.pop_back();
  }

  WindowTally tally_;
  std::size_t most_samples_;
  std::uint64_t limit_ = std::numeric_limits<std::uint64_t>::max();
  std::vector<Sample> samples_;
};

}  // namespace headrace::detail
