#include "shell_model/shell_model.hpp"

#include <cstring>

#include "allocator_support.hpp"
#include "headrace/platform/arguments.hpp"
#include "heap/heap_trial.hpp"
#include "trial_support.hpp"

namespace headrace::detail {
namespace {

/// 150 blocks, beneath `keys`.
Report run(Keys keys, Allocator* substitute = nullptr) {
  keys.insert({{"allocator", std::string("malloc")}, {"shell_model.scale", 0.05}});
  return run_heap_trial(kShellModel, Settings(keys), substitute);
}

/// What one worker really asks for.
class Census final : public Allocator {
 public:
  explicit Census(const Keys& keys) : report(run(keys, this)) {}

  /// Of any alignment, if that is 0.
  [[nodiscard]] double count(std::size_t least, std::size_t most, std::size_t alignment = 0) const {
    double sum = 0;
    for (const auto& [kind, calls] : calls_) {
      const bool is_aligned_so = alignment == 0 || kind.second == alignment;
      if (kind.first >= least && kind.first <= most && is_aligned_so) sum += calls;
    }
    return sum;
  }

  [[nodiscard]] double all() const { return count(0, SIZE_MAX); }

  std::int64_t bytes = 0;

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    ++calls_[{size, alignment}];
    bytes += static_cast<std::int64_t>(size);
    return malloc_resource().allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    malloc_resource().deallocate(block, size, alignment);
  }
  [[nodiscard]] bool do_is_equal(const Allocator& other) const noexcept override {
    return this == &other;
  }

  std::map<std::pair<std::size_t, std::size_t>, double> calls_;

 public:
  const Report report;  // last, since making it allocates
};

TEST(ShellModel, EveryRemedyGivesTheReferencesMatrix) {
  const std::vector<std::string> allocators = {"malloc", "slab", "pool", "streamflow"};
  for (int choice = 0; choice < 12; ++choice) {
    const Report report = run({{"shell_model.pool", choice % 3 != 0},
                               {"shell_model.shared_pool", choice % 3 == 2},
                               {"shell_model.small_vector", choice / 3 % 2 == 1},
                               {"shell_model.exact_buffers", choice >= 6},
                               {"allocator", allocators[choice % 4]},
                               {"shell_model.hot_share", choice / 11.0},
                               {"seed", choice},
                               {"workers", 3}});
    EXPECT_EQ(failure_of(report), "") << choice;
    EXPECT_EQ(column<std::int64_t>(report, "tuples_in"), 150);
  }
}

TEST(ShellModel, HasTheMixOfSizesThatTheThesisStates) {
  const Keys larger = {{"shell_model.scale", support::kSanitized ? 0.1 : 0.3}};
  const auto with = [&](const std::string& remedy) {
    Keys keys = larger;
    keys["shell_model." + remedy] = true;
    return keys;
  };
  const Census plain(larger);
  const Census pooled(with("pool"));
  const Census inlined(with("small_vector"));
  const Census exact(with("exact_buffers"));
  EXPECT_EQ(column<std::int64_t>(plain.report, "allocations"), plain.all());
  EXPECT_EQ(column<std::int64_t>(plain.report, "allocated_bytes"), plain.bytes);
  EXPECT_GT(column<std::int64_t>(pooled.report, "allocations"), pooled.all());

  EXPECT_GT(plain.count(0, 64) / plain.all(), 0.9);
  EXPECT_GT(1 - inlined.count(0, 8) / plain.count(0, 8), 0.3);
  EXPECT_NEAR(plain.count(0, 8, alignof(float)) / plain.count(0, 8), 0.22, 0.02);
  EXPECT_NEAR(1 - pooled.count(33, 64) / plain.count(33, 64), 0.39, 0.02);
  EXPECT_EQ(plain.count(1025, SIZE_MAX), plain.count(4096, 4096));
  EXPECT_EQ(exact.all(), plain.all());
  EXPECT_NEAR(static_cast<double>(plain.bytes) / exact.bytes, 490.0 / 110, 0.6);  // few states
}

TEST(ShellModel, AWarmUpIsNotCounted) {
  const Report cold = run({});
  const Report warm = run({{"warmup", 0.005}, {"workers", 2}});
  EXPECT_EQ(failure_of(warm), "");
  for (const char* name : {"tuples_in", "allocations", "allocated_bytes"}) {
    EXPECT_EQ(column<std::int64_t>(warm, name), column<std::int64_t>(cold, name)) << name;
  }
}

/// Clears the first float of one live buffer.
class Vandal final : public Allocator {
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (victim_ != nullptr) std::memset(std::exchange(victim_, nullptr), 0, sizeof(float));
    void* block = malloc_resource().allocate(size, alignment);
    if (size == sizeof(float) && alignment == alignof(float) && ++buffers_ == 1000) victim_ = block;
    return block;
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    malloc_resource().deallocate(block, size, alignment);
  }
  [[nodiscard]] bool do_is_equal(const Allocator& other) const noexcept override {
    return this == &other;
  }

  int buffers_ = 0;
  void* victim_ = nullptr;
};

TEST(ShellModel, OneSpoiltElementFailsTheTrial) {
  Vandal vandal;
  EXPECT_EQ(failure_of(run({}, &vandal)), "1 of 150 blocks differ from the reference");
}

TEST(ShellModel, RunningOutOfMemoryLeaksNothing) {
  for (const std::size_t limit : {300, 1000, 3000, 9000}) {
    CountingUpstream upstream;
    upstream.limit = limit;
    const auto starved = [&] { return run({{"workers", 2}}, &upstream); };
    EXPECT_TRUE(
        support::contains(support::message_of<std::runtime_error>(starved), "out of memory"));
    EXPECT_EQ(upstream.held, 0U);
  }
}

TEST(ShellModel, RefusesWhatCannotRun) {
  EXPECT_THROW(run({{"allocator", std::string("static")}}), Unsupported);
  EXPECT_THROW(run({{"shell_model.scale", 1000.0}, {"free_bytes", 1e9}}), Unsupported);
  EXPECT_THROW(run({{"shell_model.scale", 0.0}}), std::invalid_argument);
  EXPECT_THROW(run({{"shell_model.dataset", std::string("E")}}), std::invalid_argument);
}

}  // namespace
}  // namespace headrace::detail
