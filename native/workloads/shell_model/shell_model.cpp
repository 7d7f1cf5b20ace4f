#include "shell_model/shell_model.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "shell_model/kernel.hpp"
#include "shell_model/reference.hpp"

namespace headrace::detail {
namespace shell {
namespace {

constexpr auto kBlocksOfDataset =
    std::to_array<Named<double>>({{"A", 3000}, {"B", 6000}, {"C", 10'000}, {"D", 16'000}});
constexpr std::uint64_t kCoefficientsPerBlock = 8;
constexpr double kLeastScale = 0.001;
constexpr double kLargestScale = 1000;

/// In the table and in the reference, at most.
constexpr std::uint32_t kBytesPerCoefficient = 64;

Size size_of(const Settings& settings) {
  const double blocks = find_named(kBlocksOfDataset, "shell_model.dataset",
                                   settings.get<std::string>("shell_model.dataset", "A"));
  const double scale = settings.get("shell_model.scale", 1.0);
  if (std::isnan(scale) || scale < kLeastScale || scale > kLargestScale) {
    throw std::invalid_argument("shell_model.scale must be from 0.001 to 1000");
  }
  const auto scaled = static_cast<std::uint64_t>(std::llround(blocks * scale));
  return {.blocks = scaled, .coefficients = scaled * kCoefficientsPerBlock};
}

Remedies remedies_of(const Settings& settings) {
  const Pooling kind =
      settings.get("shell_model.shared_pool", false) ? Pooling::shared : Pooling::per_thread;
  return {.pooling = settings.get("shell_model.pool", false) ? kind : Pooling::none,
          .small_vectors = settings.get("shell_model.small_vector", false),
          .exact_buffers = settings.get("shell_model.exact_buffers", false)};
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
        model_(problem_, remedies_of(settings), allocator_) {}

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
    report.set("stand_in_for", std::string("LSU3shell"));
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

}  // namespace headrace::detail
