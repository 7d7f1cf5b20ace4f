#include "trial/crossing.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "headrace/graph/work_ledger.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kWordsInLargeMessage = 1024;

/// The first warms up. The least of the others counts, since whatever interferes only adds.
constexpr std::size_t kCrossingSpells = 6;
constexpr Nanos kCrossingSpell = kMillisecond;

struct CrossingSpell {
  Event ordered;
  Event drained;
};
using CrossingSpells = std::array<CrossingSpell, kCrossingSpells>;

class WordPump final : public Node {
 public:
  explicit WordPump(const CrossingSpells& spells) : spells_(spells) {}

  void generate() override {
    const std::vector<std::uint64_t> words(kWordsInLargeMessage, 1);
    Batch block;
    block.set_tuples(words.data(), words.size());
    for (const CrossingSpell& spell : spells_) {
      out().sleep_until(spell.ordered);
      const Nanos end = now() + kCrossingSpell;
      do {
        out().send(block);
      } while (now() < end);
      out().barrier();
    }
  }

 private:
  const CrossingSpells& spells_;
};

class WordDrain final : public Node {
 public:
  explicit WordDrain(CrossingSpells& spells) : spells_(spells) {}

  void process(const Batch& batch) override {
    std::uint64_t sum = sum_;
    for (const std::uint64_t word : batch.tuples_as<std::uint64_t>()) sum += word;
    sum_ = sum;
  }

  void on_barrier() override { spells_[barriers_++].drained.set(); }

 private:
  CrossingSpells& spells_;
  std::size_t barriers_ = 0;
  std::uint64_t sum_ = 0;  // so that every word is read
};

std::vector<GraphLoad> loads_of_spells(const RunOptions& options) {
  Plan plan;
  plan.pipeline({Block::of(plan.add("pump", 0)), Block::of(plan.add("drain", 1))});
  CrossingSpells spells;
  const auto make = [&spells](std::size_t recipe) -> NodePtr {
    if (recipe == 0) return std::make_unique<WordPump>(spells);
    return std::make_unique<WordDrain>(spells);
  };
  WorkLedger ledger;
  Runner runner = ledger.watch([&] { return Runner(plan, make, options); });
  std::vector<GraphLoad> loads;
  GraphLoad before = ledger.so_far();
  for (CrossingSpell& spell : spells) {
    spell.ordered.set();
    while (!spell.drained.wait_until(now() + 10 * kCrossingSpell)) {
      if (runner.wait_until(0)) runner.join();
    }
    const GraphLoad after = ledger.so_far();
    loads.push_back(after - before);
    before = after;
  }
  loads.erase(loads.begin());
  return loads;
}

void add_crossing_row(Report::Table& table, const RunOptions& options) {
  const std::vector<GraphLoad> loads = loads_of_spells(options);
  const auto per_message = [&](const auto& amount) {
    std::vector<double> amounts;
    amounts.reserve(loads.size());
    for (const GraphLoad& load : loads) {
      const std::uint64_t messages = std::max<std::uint64_t>(load.threads[0].sent.messages, 1);
      amounts.push_back(static_cast<double>(amount(load.threads)) / static_cast<double>(messages));
    }
    return std::ranges::min(amounts);
  };
  table["cpus"].emplace_back(static_cast<std::int64_t>(options.cpus.size()));
  table["bytes"].emplace_back(per_message([](const auto& ends) { return ends[0].sent.bytes; }));
  table["sent_ns"].emplace_back(per_message([](const auto& ends) { return ends[0].work; }));
  table["received_ns"].emplace_back(per_message([](const auto& ends) { return ends[1].work; }));
}

/// Its ends never sleep, so that no wake is taken for a cost of crossing.
RunOptions crossing_options(const RunOptions& trial) {
  const auto polls = [](const WaitPart& part) { return part.has("never_sleeps"); };
  RunOptions options;
  options.wait = std::ranges::find_if(wait_policies().built_in(), polls)->name;
  options.ownership = trial.ownership;
  options.manager.sysfs = trial.manager.sysfs;
  const AllocatorPart& allocator = trial.allocator_part();
  const bool frees_remotely =
      allocator.make == nullptr || allocator.has("shared") || allocator.has("remote_free");
  if (frees_remotely && !allocator.has("sized_ahead") && !allocator.has("in_channel")) {
    options.allocator = trial.allocator;
    options.part_keys = trial.part_keys;
  }
  return options;
}

}  // namespace

Report::Table measure_crossing(const RunOptions& trial) {
  constexpr std::size_t kMostSmallMessages = 4096;
  RunOptions options = crossing_options(trial);
  std::vector<int> cpus = trial.cpus_in_pinning_order();
  for (const int cpu : options.cpus_in_pinning_order()) {
    if (cpus.size() < 2 && cpu != cpus.front()) cpus.push_back(cpu);
  }
  Report::Table table;
  if (usable_cores(cpus.size()) < 2) return table;
  for (const std::size_t batch : {std::size_t{1}, kWordsInLargeMessage}) {
    options.batch = batch;
    options.capacity =
        batch == 1 ? std::min(trial.capacity, kMostSmallMessages) : RunOptions().capacity;
    for (const int count : {1, 2}) {
      options.cpus.assign(cpus.begin(), cpus.begin() + count);
      add_crossing_row(table, options);
    }
  }
  return table;
}

}  // namespace headrace::detail
