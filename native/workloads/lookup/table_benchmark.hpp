#pragma once

// The loop that every table of `lookup` runs in.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "heap/benchmark.hpp"
#include "lookup/entries.hpp"

namespace headrace::detail {

struct LookupWork {
  /// Shares are fixed-point numbers, so that the count of inserts is known exactly beforehand.
  static constexpr std::uint64_t kWhole = std::uint64_t{1} << 32;

  std::uint32_t entries;  ///< before the clock starts
  std::size_t capacity;   ///< which the inserts do not exceed
  std::uint64_t insert_share;
  std::size_t threads;
  std::uint64_t seed;
};

/// A `Table` is made from its capacity, and any threads may call its
/// `bool find(const Labels&, Coefficient&)` and `bool insert(const Labels&, Coefficient)`.
template <class Table>
class TableBenchmark final : public Benchmark {
 public:
  explicit TableBenchmark(const LookupWork& work)
      : work_(work), first_(QuickRandom(work.seed, 0).next()), table_(work.capacity) {
    for (std::size_t thread = 0; thread < work.threads; ++thread) {
      workers_.push_back({.random = {work.seed, thread + 1}, .next_new = first_ + thread});
    }
  }

  void prepare(ThreadWork& part) override {
    Worker& worker = workers_[part.thread];
    while (worker.next_new - first_ < work_.entries) insert_new(worker);
  }

  [[gnu::flatten]] void run(ThreadWork& part) override {
    Worker& worker = workers_[part.thread];
    // The table has room only for the inserts of the timed part, so a warm-up makes none.
    const bool is_counted = part.quota != std::numeric_limits<std::uint64_t>::max();
    const std::uint64_t share = is_counted ? work_.insert_share : 0;
    // Copies stay in registers across the calls.
    const std::uint64_t first = first_;
    const std::uint32_t entries = work_.entries;
    QuickRandom random = worker.random;
    std::uint64_t insert_due = 0;
    while (const std::uint64_t count = part.grant(kOperationsPerGrant)) {
      for (std::uint64_t left = count; left != 0; --left) {
        insert_due += share;
        if (insert_due >= LookupWork::kWhole) [[unlikely]] {
          insert_due -= LookupWork::kWhole;
          insert_new(worker);
        } else if (!holds(first + random.below(entries))) [[unlikely]] {
          ++worker.wrong_answers;
        }
      }
      // The trial counts operations as objects that came and went.
      part.allocations += count;
      part.frees += count;
    }
    worker.random = random;
  }

  void conclude(ThreadWork& part) override {
    Worker& worker = workers_[part.thread];
    for (std::uint64_t at = first_ + part.thread; at != worker.next_new; at += work_.threads) {
      if (!holds(at)) ++worker.wrong_answers;
    }
  }

  std::string inspect(ThreadWork& /*part*/) override {
    std::uint64_t wrong = 0;
    for (const Worker& worker : workers_) wrong += worker.wrong_answers;
    if (wrong == 0) return "";
    return "wrong result: " + std::to_string(wrong) + " of the table's answers were wrong";
  }

 private:
  static constexpr std::uint64_t kOperationsPerGrant = 1024;

  struct alignas(kFalseSharingRange) Worker {
    QuickRandom random;
    std::uint64_t next_new;  ///< the threads take the entries' numbers in turn
    std::uint64_t wrong_answers = 0;
  };

  bool holds(std::uint64_t number) {
    const TableEntry entry = TableEntry::numbered(number);
    Coefficient found = 0;
    return table_.find(entry.labels, found) && found == entry.coefficient;
  }

  /// As in a cache of computed values, an insert follows a look-up that missed.
  [[gnu::noinline, gnu::flatten]] void insert_new(Worker& worker) {
    const TableEntry entry = TableEntry::numbered(worker.next_new);
    worker.next_new += work_.threads;
    Coefficient found = 0;
    if (table_.find(entry.labels, found) || !table_.insert(entry.labels, entry.coefficient)) {
      ++worker.wrong_answers;
    }
  }

  const LookupWork work_;
  const std::uint64_t first_;  // the number of the first entry
  std::vector<Worker> workers_;
  alignas(kFalseSharingRange) Table table_;
};

using TableMaker = std::unique_ptr<Benchmark> (*)(const LookupWork&);

template <class Table>
std::unique_ptr<Benchmark> make_table_benchmark(const LookupWork& work) {
  return std::make_unique<TableBenchmark<Table>>(work);
}

}  // namespace headrace::detail
