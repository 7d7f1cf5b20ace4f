#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>

#include "headrace/memory/allocator.hpp"
#include "headrace/memory/malloc_resource.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {
namespace {

/// The blocks of one resource that are in use. Its calls to the resource are outside its lock.
class BlockLedger {
 public:
  explicit BlockLedger(Allocator& resource) : resource_(resource) {}

  /// Keeps about `kLiveBlocks` alive. Threads that run at the same time free each other's blocks.
  void churn(std::uint64_t seed, bool allocates) {
    try {
      for (int step = 0; (allocates ? step < kSteps : !is_over_.load()) && !failed_; ++step) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        if (allocates) allocate(seed >> 24U);
        if (!free_one(seed >> 40U, allocates ? kLiveBlocks : kLiveBlocks / 2) && !allocates) {
          std::this_thread::yield();
        }
      }
    } catch (const std::exception& error) {
      fail(std::string("it throws at an ordinary request: ") + error.what());
    }
  }

  /// Returns the fault, if any.
  std::string churn_beside(int others, bool others_allocate) {
    is_over_ = false;
    std::vector<std::thread> threads;
    threads.reserve(static_cast<std::size_t>(others));
    for (int other = 1; other <= others; ++other) {
      threads.emplace_back(
          [=, this] { churn(static_cast<std::uint64_t>(other), others_allocate); });
    }
    churn(0, true);
    is_over_ = true;
    for (std::thread& thread : threads) thread.join();
    while (!failed_ && free_one(0, 0)) {
    }
    return fault_;
  }

 private:
  static constexpr int kSteps = 30'000;
  static constexpr std::size_t kLiveBlocks = 512;

  struct Block {
    unsigned char* start;
    std::size_t bytes;
    std::size_t alignment;
    unsigned char filling;
  };

  void allocate(std::uint64_t dice) {
    const std::size_t most = dice % 1024 == 0 ? 2 << 20 : dice % 16 == 0 ? 16 << 10 : 256;
    const std::size_t bytes = 1 + (dice >> 10U) % most;
    const std::size_t alignment = std::min(std::size_t{1} << (dice >> 32U) % 8, kFalseSharingRange);
    auto* start = static_cast<unsigned char*>(resource_.allocate(bytes, alignment));
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    const std::scoped_lock lock(mutex_);
    const auto next = ends_.lower_bound(address);
    if (address % alignment != 0) {
      fail("its blocks are not aligned: one of " + std::to_string(bytes) +
           " bytes was not at a multiple of " + std::to_string(alignment));
    } else if ((next != ends_.end() && next->first < address + bytes) ||
               (next != ends_.begin() && std::prev(next)->second > address)) {
      fail("its blocks overlap: one of " + std::to_string(bytes) +
           " bytes lay over one that was in use");
    } else {
      ends_[address] = address + bytes;
      live_.push_back({start, bytes, alignment, static_cast<unsigned char>(dice | 1U)});
      std::memset(start, live_.back().filling, bytes);
    }
  }

  bool free_one(std::uint64_t dice, std::size_t kept) {
    Block block{};
    {
      const std::scoped_lock lock(mutex_);
      if (live_.size() <= kept) return false;
      std::swap(live_[dice % live_.size()], live_.back());
      block = live_.back();
      live_.pop_back();
      ends_.erase(reinterpret_cast<std::uintptr_t>(block.start));
    }
    if (*block.start != block.filling ||
        std::memcmp(block.start, block.start + 1, block.bytes - 1) != 0) {
      fail("its blocks overlap with its own data: it wrote into one that was in use");
    }
    resource_.deallocate(block.start, block.bytes, block.alignment);
    return true;
  }

  void fail(std::string fault) {
    if (!failed_.exchange(true)) fault_ = std::move(fault);
  }

  Allocator& resource_;
  std::mutex mutex_;
  std::vector<Block> live_;
  std::map<std::uintptr_t, std::uintptr_t> ends_;
  std::atomic<bool> is_over_{false};
  std::atomic<bool> failed_{false};
  std::string fault_;
};

}  // namespace

std::string check_conformance(const AllocatorPart& part, const KeyValues& keys,
                              const Announce& announce) {
  announce("can be made");
  auto resource = part.make(keys, malloc_resource());
  BlockLedger ledger(*resource);
  announce("gives aligned blocks that do not overlap, on one thread");
  std::string fault = ledger.churn_beside(0, false);
  if (fault.empty() && (part.has("remote_free") || part.has("shared"))) {
    announce("lets another thread free");
    fault = ledger.churn_beside(2, false);
    if (!fault.empty()) fault = "it says that another thread may free, but then " + fault;
  }
  if (fault.empty() && part.has("shared")) {
    announce("can be shared by threads");
    fault = ledger.churn_beside(2, true);
    if (!fault.empty()) fault = "it says that threads may share it, but then " + fault;
  }
  announce("can be destroyed");
  // A broken one may not survive its own destructor.
  if (!fault.empty()) [[maybe_unused]]
    auto* leaked = resource.release();
  return fault;
}

}  // namespace headrace::detail
