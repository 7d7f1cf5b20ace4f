// Blocks of 64 bytes, written by the thread that allocates them, and read and freed by another.
// Prints how many pass in a second. The argument names one of our allocators, or "malloc".

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numeric>
#include <thread>
#include <vector>

#include "headrace/channel/channel.hpp"
#include "headrace/memory/allocator.hpp"
#include "headrace/meter/usage.hpp"
#include "headrace/platform/topology.hpp"

using namespace headrace::detail;

namespace {

using Block = std::array<std::uint64_t, 8>;

// Pointers cross in parcels, so that the queue's own cost hides no allocator's.
using Parcel = std::array<Block*, 32>;
constexpr std::size_t kBlocksInFlight = 4096;
constexpr Nanos kDuration = 300 * kMillisecond;

std::uint64_t read_and_free(Channel<Parcel>& channel, Allocator& allocator) {
  std::uint64_t sum = 0;
  for (Parcel parcel{}; channel.receive(parcel);) {
    for (Block* block : parcel) {
      sum = std::accumulate(block->begin(), block->end(), sum);
      allocator.deallocate(block, sizeof(Block), alignof(Block));
    }
  }
  return sum;
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  Allocators allocators;
  Allocator& allocator = allocators.for_one_thread(argv[1]);
  const std::vector<int> cpus = pinning_order(allowed_cpus(), Pinning::compact);
  const std::array bells = {make_doorbell("spin", {}), make_doorbell("spin", {})};
  Channel<Parcel> channel(kBlocksInFlight / Parcel().size(), *bells[0], *bells[1]);
  std::uint64_t sum = 0;
  std::jthread consumer([&] {
    confine_this_thread({&cpus.at(1), 1});
    sum = read_and_free(channel, allocator);
  });
  confine_this_thread({cpus.data(), 1});

  const Nanos start = now();
  std::uint64_t blocks = 0;
  while (blocks % kBlocksInFlight != 0 || now() < start + kDuration) {
    Parcel parcel{};
    for (Block*& block : parcel) {
      block = new (allocator.allocate(sizeof(Block), alignof(Block))) Block;
      block->fill(++blocks);
    }
    channel.send(parcel);
  }
  channel.close();
  consumer.join();
  const double rate = static_cast<double>(blocks) / to_seconds(now() - start);
  std::printf("%.0f %s\n", rate, malloc_library().c_str());
  return sum == Block().size() * (blocks * (blocks + 1) / 2) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
