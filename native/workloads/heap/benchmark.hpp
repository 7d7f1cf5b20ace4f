#pragma once

// What an allocator benchmark gives the trial that runs it.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "headrace/memory/allocator.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/cpu.hpp"
#include "heap/objects.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// One thread's part in one stage of a trial: what it may do, and what it did.
struct alignas(kFalseSharingRange) ThreadWork {
  /// Time never runs out before the first allocation, so even the shortest trial measures
  /// something.
  bool is_stopped() noexcept {
    published_allocations.store(allocations, std::memory_order_relaxed);
    return allocations != 0 && stopped->load(std::memory_order_relaxed);
  }

  /// How many of `wanted` allocations to make next; 0 once the work is over.
  std::uint64_t grant(std::uint64_t wanted) noexcept {
    return is_stopped() ? 0 : std::min(wanted, quota - allocations);
  }

  std::size_t thread = 0;
  std::uint64_t quota = 0;
  const std::atomic<bool>* stopped = nullptr;

  std::uint64_t allocations = 0;
  std::atomic<std::uint64_t> published_allocations{0};  ///< as of `is_stopped`, for a timeline
  std::atomic<std::uint64_t> tasks{0};                  ///< done, where the demand has tasks
  std::uint64_t frees = 0;
  std::uint64_t damaged = 0;  ///< objects that had lost their mark when it came to free them
  std::atomic<std::uint64_t> remote_frees{0};  ///< of its allocations; other threads may add
  Nanos idle = 0;
  Nanos blocked = 0;
  Nanos elapsed = 0;
  Nanos cpu = 0;
};

/// If an exception ends the trial, the destructor frees what is still allocated.
class Benchmark {
 public:
  Benchmark() = default;
  Benchmark(const Benchmark&) = delete;
  Benchmark& operator=(const Benchmark&) = delete;
  virtual ~Benchmark() = default;

  /// Each thread calls these in turn, and `run` once more for a warm-up. Only `run` is timed.
  virtual void prepare(ThreadWork& /*work*/) {}
  virtual void run(ThreadWork& work) = 0;
  virtual void conclude(ThreadWork& /*work*/) {}

  /// Called once, after any warm-up, while no thread works.
  virtual void start_timing() {}

  /// Adds the benchmark's own columns, about the timed run.
  virtual void add_to(Report& /*report*/) const {}

  /// Checks and frees what the threads have left. Returns the fault, if there is one.
  virtual std::string inspect(ThreadWork& /*work*/) { return ""; }
};

/// What is known of a benchmark before it runs.
struct Demand {
  /// `workers` threads that all allocate, or one producer and `workers` that only free.
  bool has_producer = false;
  bool owners_exit = false;
  bool frees_only_own = false;
  SizeRange sizes;
  std::uint64_t allocations_per_round = 0;  ///< of each thread that allocates
  double live_objects = 0;                  ///< of all threads, at most
  std::size_t bookkeeping_per_object = 0;
  /// Fixed work, which the threads share as they go. A tuple is then a task, not an allocation.
  std::optional<std::uint64_t> tasks = std::nullopt;
  const char* advice_on_memory = "ask for fewer or smaller ones, or for fewer workers";
};

/// `allocators` has one for each thread that allocates.
using BenchmarkMaker = std::unique_ptr<Benchmark> (*)(const Settings& settings,
                                                      std::span<Allocator* const> allocators);

template <class Kind>
std::unique_ptr<Benchmark> make_benchmark(const Settings& settings,
                                          std::span<Allocator* const> allocators) {
  return std::make_unique<Kind>(settings, allocators);
}

struct HeapWorkload {
  const char* name;
  Demand (*demand)(const Settings& settings);  ///< also checks the workload's own keys
  BenchmarkMaker make;
};

extern const HeapWorkload kRecycle;
extern const HeapWorkload kLarson;
extern const HeapWorkload kConsume;
extern const HeapWorkload kKnary;

}  // namespace headrace::detail
