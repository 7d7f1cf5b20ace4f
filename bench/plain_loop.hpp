#pragma once

// What the plain loops of the applications share. Each has `run(lap, emit)`, which goes through the
// input once and calls `emit` with the columns of each result, and `finish(emit)`.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <limits>
#include <string_view>

#include "headrace/platform/clock.hpp"

namespace headrace::bench {

/// Depends on every column of every result, so that none can be optimised away.
struct Checksum {
  void operator()(const auto&... columns) { sum += (word_of(columns) + ...); }

  static std::uint64_t word_of(std::int64_t number) { return static_cast<std::uint64_t>(number); }
  static std::uint64_t word_of(double number) { return std::bit_cast<std::uint64_t>(number); }
  static std::uint64_t word_of(std::string_view text) {
    return text.empty() ? 0 : text.size() + static_cast<unsigned char>(text.back());
  }

  std::uint64_t sum = 0;
};

/// Prints tuples a second, after a lap that fills the state.
void print_rate(auto loop, std::size_t tuples_in_lap) {
  Checksum checksum;
  loop.run(0, checksum);
  std::int64_t laps = 0;
  const detail::Nanos start = detail::now();
  while (detail::now() - start < detail::kSecond / 2) loop.run(++laps, checksum);
  const double tuples = static_cast<double>(laps) * static_cast<double>(tuples_in_lap);
  std::cout << tuples / detail::to_seconds(detail::now() - start) << ' ' << checksum.sum << '\n';
}

/// Prints the number of tuples in two laps, and then their results as CSV.
void print_results(auto loop, std::size_t tuples_in_lap) {
  std::ios::sync_with_stdio(false);
  std::cout.precision(std::numeric_limits<double>::max_digits10);
  std::cout << 2 * tuples_in_lap << '\n';
  const auto print = [](const auto& first, const auto&... others) {
    ((std::cout << first), ..., (std::cout << ',' << others)) << '\n';
  };
  loop.run(0, print);
  loop.run(1, print);
  loop.finish(print);
}

/// A program's last argument may be `results`.
void run_loop(const auto& loop, std::size_t tuples_in_lap, std::string_view last_argument) {
  if (last_argument == "results") {
    print_results(loop, tuples_in_lap);
  } else {
    print_rate(loop, tuples_in_lap);
  }
}

}  // namespace headrace::bench
