#include "shell_model/shell_model.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "heap/heap_trial.hpp"
#include "shell_model/kernel.hpp"
#include "shell_model/reference.hpp"
#include "trial/peer_export.hpp"

namespace headrace::detail {
namespace shell {
namespace {

constexpr auto kBlocksOfDataset =
    std::to_array<Named<double>>({{"A", 3000}, {"B", 6000}, {"C", 10'000}, {"D", 16'000}});
constexpr std::uint64_t kCoefficientsPerBlock = 8;
constexpr const char* kImitated = "LSU3shell";

/// About those of the largest dataset, at a scale of 1.
constexpr double kMostAllocations = 11e6;

/// In the table and in the reference, at most.
constexpr std::uint32_t kBytesPerCoefficient = 64;

Size size_of(const Settings& settings) {
  const WorkloadKeys keys(settings, "shell_model");
  const double blocks = find_named(kBlocksOfDataset, "shell_model.dataset", keys.choice("dataset"));
  const auto scaled = static_cast<std::uint64_t>(std::llround(blocks * keys.number("scale")));
  return {.blocks = scaled,
          .coefficients = scaled * kCoefficientsPerBlock,
          .hot_share = static_cast<std::uint32_t>(std::lround(keys.number("hot_share") * 0x1p16))};
}

KeyHash hash_of(const Settings& settings) {
  if (WorkloadKeys(settings, "shell_model").choice("hash") == "hash_combine") return hash_combine;
  return peer_export<KeyHash>(settings, "headrace_xxhash");
}

Remedies remedies_of(const Settings& settings) {
  const WorkloadKeys keys(settings, "shell_model");
  const Pooling kind = keys.flag("shared_pool") ? Pooling::shared : Pooling::per_thread;
  return {.pooling = keys.flag("pool") ? kind : Pooling::none,
          .small_vectors = keys.flag("small_vector"),
          .exact_buffers = keys.flag("exact_buffers")};
}

/// What pools ask of malloc counts as allocations too.
class PoolAllocator final : public Allocator {
 public:
  /// Books the chunks taken since the last call. The pools' destructors free them.
  void charge(Heap& heap) noexcept {
    const std::uint64_t chunks = chunks_.exchange(0);
    heap.allocations += chunks;
    heap.frees += chunks;
    heap.bytes += bytes_.exchange(0);
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* chunk = malloc_resource().allocate(bytes, alignment);
    ++chunks_;
    bytes_ += bytes;
    return chunk;
  }

  void do_deallocate(void* chunk, std::size_t bytes, std::size_t alignment) override {
    malloc_resource().deallocate(chunk, bytes, alignment);
  }

  [[nodiscard]] bool do_is_equal(const Allocator& other) const noexcept override {
    return this == &other;
  }

  std::atomic<std::uint64_t> chunks_{0};
  std::atomic<std::uint64_t> bytes_{0};
};

class ShellModel final : public Benchmark {
 public:
  ShellModel(const Settings& settings, std::span<Allocator* const> allocators)
      : problem_(size_of(settings), settings.seed()),
        allocators_(allocators.begin(), allocators.end()),
        values_(problem_.size.blocks, std::numeric_limits<double>::quiet_NaN()),
        model_(problem_, remedies_of(settings), hash_of(settings), allocator_) {}

  void start_timing() override {
    is_timed_ = true;
    next_block_ = 0;
    bytes_ = 0;
  }

  /// A warm-up goes round the matrix until it is stopped, and keeps only the coefficients.
  void run(ThreadWork& work) override {
    Heap heap{*allocators_[work.thread]};
    for (std::uint64_t done = 1; !work.stopped->load(std::memory_order_relaxed); ++done) {
      const std::uint64_t block = next_block_.fetch_add(1, std::memory_order_relaxed);
      if (is_timed_ && block >= values_.size()) break;
      const double value = calculate_block(model_, heap, block % values_.size());
      if (is_timed_) values_[block] = value;
      work.tasks.store(done, std::memory_order_relaxed);
    }
    allocator_.charge(heap);
    work.allocations = heap.allocations;
    work.frees = heap.frees;
    bytes_ += heap.bytes;
  }

  void add_to(Report& report) const override {
    report.set("allocated_bytes", bytes_.load());
    report.set("stand_in_for", std::string(kImitated));
  }

  void conclude(ThreadWork& work) override {
    std::call_once(reference_made_, [this] { reference_.emplace(problem_); });
    for (std::size_t block = work.thread; block < values_.size(); block += allocators_.size()) {
      if (!reference_->accepts(block, values_[block])) ++wrong_blocks_;
    }
  }

  std::string inspect(ThreadWork& /*work*/) override {
    if (wrong_blocks_ == 0) return "";
    return std::to_string(wrong_blocks_) + " of " + std::to_string(values_.size()) +
           " blocks differ from the reference";
  }

 private:
  const Problem problem_;
  const std::vector<Allocator*> allocators_;
  std::vector<double> values_;
  bool is_timed_ = false;
  PoolAllocator allocator_;
  Model model_;

  alignas(kFalseSharingRange) std::atomic<std::uint64_t> next_block_{0};
  std::atomic<std::uint64_t> bytes_{0};

  std::once_flag reference_made_;
  std::optional<Reference> reference_;
  std::atomic<std::uint64_t> wrong_blocks_{0};
};

Demand demand_of(const Settings& settings) {
  const Size size = size_of(settings);
  return {.sizes = {.least = kBytesPerCoefficient, .most = kBytesPerCoefficient},
          .live_objects = static_cast<double>(size.coefficients),
          .tasks = size.blocks,
          .advice_on_memory = "lower shell_model.scale"};
}

}  // namespace
}  // namespace shell

const HeapWorkload kShellModel{"shell_model", shell::demand_of, make_benchmark<shell::ShellModel>};

HEADRACE_WORKLOAD(shell_model) {
  part.description =
      "A stand-in for LSU3shell. Threads compute the blocks of a matrix, with many small "
      "allocations.";
  is_heap_benchmark<kShellModel>(part);
  part.effort = [](const Settings& settings) {
    return Effort{.tuples = WorkloadKeys(settings, "shell_model").number("scale") *
                            shell::kMostAllocations};
  };
  part.trait("fixed_work");
  part.trait("counts", "blocks");
  part.trait("stand_in_for", shell::kImitated);
  part.choice("dataset", names_in(shell::kBlocksOfDataset),
              "The size of the stand-in's matrix: 3,000, 6,000, 10,000 or 16,000 blocks.")
      .by_default("A");
  part.number("scale", 0.001, 1000, "Multiplies the blocks, and the coefficients that are cached.")
      .by_default(1);
  part.number(
          "hot_share", 0, 1,
          "The share of look-ups that go to 128 of the coefficients. The rest fall evenly on all.")
      .by_default(0);
  part.choice("hash", {"hash_combine", "xxhash"}, "The hash of the coefficients' table.")
      .by_default("hash_combine")
      .trait("keeps_work");
  const auto remedy = [&part](const char* key, const char* help) -> KeyDeclaration& {
    return part.flag(key, help).by_default(false).trait("keeps_work");
  };
  remedy("pool", "RME and calculator objects come from thread-local pools.");
  remedy("shared_pool", "The pools have one free list for all threads, under a lock.")
      .when("shell_model.pool", true);
  remedy("small_vector", "The five hot vectors have inline room for 16 elements.");
  remedy("exact_buffers",
         "Two short-lived buffers are as long as needed, in place of 1,024 floats.");
  part.columns = {{"allocated_bytes", "memory", "Bytes allocated", "B", "count",
                   "What the allocations asked for in all.", "allocations"}};
}

}  // namespace headrace::detail
