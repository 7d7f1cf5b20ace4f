// Only reads the events of `workload=ysb`, which is the machine's limit for that query. The
// argument is a number of threads; each has its own copy, as a trial's sources do. Prints events a
// second.

#include <cstddef>
#include <cstdint>
#include <future>
#include <iostream>
#include <latch>
#include <memory>
#include <string>
#include <vector>

#include "headrace/platform/clock.hpp"
#include "ysb/events.hpp"

using namespace headrace::detail;

namespace {

using CacheLine = std::uint64_t __attribute__((vector_size(64), may_alias));

struct Reading {
  double events_per_s = 0;
  std::uint64_t checksum = 0;
};

Reading read_in_laps(std::vector<AdEvent> events, std::latch& ready) {
  void* first = events.data();
  std::size_t bytes = events.size() * sizeof(AdEvent);
  std::align(sizeof(CacheLine), sizeof(CacheLine), first, bytes);
  const auto* const begin = static_cast<const CacheLine*>(first);
  const CacheLine* const end = begin + (bytes / sizeof(CacheLine));

  ready.arrive_and_wait();
  CacheLine sums{};
  double read = 0;
  const Nanos start = now();
  while (now() - start < kSecond / 2) {
    for (const CacheLine* line = begin; line != end; ++line) {
      // A page ahead, since the hardware's prefetcher stops at each page's end.
      __builtin_prefetch(line + (4096 / sizeof(CacheLine)));
      sums += *line;
    }
    read += static_cast<double>(events.size());
  }
  Reading reading{.events_per_s = read / to_seconds(now() - start)};
  for (int word = 0; word < 8; ++word) reading.checksum += sums[word];
  return reading;
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const int threads = count > 1 ? std::stoi(arguments[1]) : 1;
  const AdTraffic traffic{Settings()};
  std::latch ready(threads);
  std::vector<std::future<Reading>> readers(threads);
  for (auto& reader : readers) {
    reader = std::async(std::launch::async, [&] { return read_in_laps(traffic.events, ready); });
  }
  Reading all;
  for (auto& reader : readers) {
    const Reading one = reader.get();
    all = {all.events_per_s + one.events_per_s, all.checksum + one.checksum};
  }
  std::cout << all.events_per_s << ' ' << all.checksum << '\n';
}
