#pragma once

// The input of the workloads that only pass messages on, and how its arrival is checked.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "headrace/platform/cpu.hpp"
#include "trial/lap.hpp"

namespace headrace::detail {

template <std::size_t kBytes>
struct Token {
  std::array<std::uint64_t, kBytes / sizeof(std::uint64_t)> words;

  [[nodiscard]] std::uint64_t sum() const noexcept {
    return std::accumulate(words.begin(), words.end(), std::uint64_t{0});
  }
};

/// What one receiver saw: a running sum of running sums, which tells their order too.
struct alignas(kFalseSharingRange) Receipt {
  std::uint64_t tokens = 0;
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;

  void add(std::uint64_t token_sum) noexcept {
    ++tokens;
    sum += token_sum;
    sum_of_sums += sum;
  }

  /// Reads every byte of every token.
  template <std::size_t kBytes>
  void add_all(const Batch& batch) noexcept {
    if (batch.size == 1) return add(batch.tuples_as<Token<kBytes>>().front().sum());
    auto rest = batch.tuples_as<Token<kBytes>>();
    if constexpr (kBytes == sizeof(std::uint64_t)) {
      if (rest.size() >= 4 * kLanes) rest = add_in_lanes(rest);
    }
    std::uint64_t running = sum;
    std::uint64_t of_sums = sum_of_sums;
#pragma GCC unroll 8
    for (const Token<kBytes>& token : rest) {
      running += token.sum();
      of_sums += running;
    }
    tokens += rest.size();
    sum = running;
    sum_of_sums = of_sums;
  }

  /// Empty if there is no difference.
  [[nodiscard]] std::string difference_from(const Receipt& expected, const std::string& who) const {
    if (tokens != expected.tokens) {
      return who + " got " + std::to_string(tokens) + " tokens, not " +
             std::to_string(expected.tokens);
    }
    if (sum != expected.sum) return who + " got a token that was not sent to it";
    return sum_of_sums == expected.sum_of_sums ? "" : who + " got its tokens out of order";
  }

 private:
  static constexpr std::size_t kLanes = 8;

  /// Adds whole rows of `kLanes` tokens, and returns the rest. One chain of sums would cost as much
  /// as a fast queue does.
  [[gnu::noinline]] std::span<const Token<8>> add_in_lanes(std::span<const Token<8>> run) noexcept {
    using Pair [[gnu::vector_size(16)]] = std::uint64_t;
    Pair sums[kLanes / 2] = {};
    Pair of_sums[kLanes / 2] = {};
    const std::size_t count = run.size() - (run.size() % kLanes);
    for (std::size_t first = 0; first < count; first += kLanes) {
#pragma GCC unroll 4
      for (std::size_t pair = 0; pair < kLanes / 2; ++pair) {
        Pair next;
        std::memcpy(&next, &run[first + (2 * pair)], sizeof next);
        sums[pair] += next;
        of_sums[pair] += sums[pair];
      }
    }
    tokens += count;
    sum_of_sums += count * sum;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      // A token counts once for itself and each later one: `kLanes` for each row, less its lane.
      sum += sums[lane / 2][lane % 2];
      sum_of_sums += (kLanes * of_sums[lane / 2][lane % 2]) - (lane * sums[lane / 2][lane % 2]);
    }
    return run.subspan(count);
  }
};

/// Random tokens. Their number is prime, so that no channel, batch or allocator falls in step with
/// the lap, which could make a stale block look right. None is 0, which some queues reserve.
template <std::size_t kBytes>
class TokenLap {
 public:
  static constexpr std::size_t kRows = 4093;

  explicit TokenLap(std::uint64_t seed) : tokens_(kRows) {
    std::mt19937_64 random(seed);
    for (Token<kBytes>& token : tokens_) {
      for (std::uint64_t& word : token.words) word = std::max<std::uint64_t>(random(), 1);
      sums_.push_back(token.sum());
    }
  }

  [[nodiscard]] Lap lap() const {
    Lap lap;
    lap.set_tuples<Token<kBytes>>(tokens_);
    lap.graph_sends_singly = true;
    return lap;
  }

  [[nodiscard]] std::uint64_t sum_at(std::uint64_t position) const noexcept {
    return sums_[position % kRows];
  }

  /// Of the first `count` tokens of the stream. Whole laps are added at once, as there are
  /// billions.
  [[nodiscard]] Receipt receipt_of(std::uint64_t count) const noexcept {
    Receipt lap;
    for (const std::uint64_t sum : sums_) lap.add(sum);
    Receipt all;
    for (; all.tokens + kRows <= count; all.tokens += kRows) {
      all.sum_of_sums += kRows * all.sum + lap.sum_of_sums;
      all.sum += lap.sum;
    }
    while (all.tokens < count) all.add(sum_at(all.tokens));
    return all;
  }

 private:
  std::vector<Token<kBytes>> tokens_;
  std::vector<std::uint64_t> sums_;
};

}  // namespace headrace::detail
