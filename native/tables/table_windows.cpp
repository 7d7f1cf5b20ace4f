#include "table_windows.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/pattern/window_plan.hpp"

namespace headrace::detail {
namespace {

/// Reads the table in place. Small integer keys serve as their own ids, and are checked a block at
/// a time, while that block is in the cache anyway.
class TableSource final : public Node {
 public:
  TableSource(const Table& table, std::size_t block)
      : table_(table), block_(block), keys_(block), integers_(table.integers.empty() ? 0 : block) {}

  void generate() override {
    for (std::size_t first = 0; first < table_.rows; first += block_) {
      const std::size_t count = std::min(block_, table_.rows - first);
      Batch batch;
      if (!table_.narrow_keys.empty()) set_keys(batch, table_.narrow_keys.subspan(first, count));
      if (!table_.wide_keys.empty()) set_keys(batch, table_.wide_keys.subspan(first, count));
      if (!table_.times.empty()) batch.positions = &table_.times[first];
      set_values(batch, first, count);
      out().send(batch);
    }
  }

 private:
  template <class Key>
  void set_keys(Batch& batch, std::span<const Key> keys) {
    // Or-ing is one vector instruction on any CPU, and bounds the largest key within a factor of 2.
    Key bits = 0;
    KeyId* const ids = keys_.data();
    for (std::size_t row = 0; row < keys.size(); ++row) {
      bits |= keys[row];
      ids[row] = static_cast<KeyId>(keys[row]);
    }
    if (bits >= key_limit_) {
      const Key largest = bits < table_.key_limit ? bits : std::ranges::max(keys);
      if (largest >= table_.key_limit) throw KeysNotDense();
      key_limit_ = std::max(key_limit_, static_cast<KeyId>(largest) + 1);
    }
    batch.keys = ids;
    batch.key_limit = key_limit_;
  }

  void set_values(Batch& batch, std::size_t first, std::size_t count) {
    if (table_.integers.empty()) {
      batch.set_tuples(&table_.reals[first], count);
      return;
    }
    for (std::size_t row = 0; row < count; ++row) {
      integers_[row] = {.value = table_.integers[first + row],
                        .present = table_.present.empty() || table_.present[first + row]};
    }
    batch.set_tuples(integers_.data(), count);
  }

  const Table table_;
  const std::size_t block_;
  KeyId key_limit_ = 1;
  std::vector<KeyId> keys_;
  std::vector<MaybeInteger> integers_;
};

class TableSink final : public Node {
 public:
  explicit TableSink(SortedResults& results) : results_(results) {}

  void process(const Batch& batch) override { results_.add(batch); }

 private:
  SortedResults& results_;
};

void check_lengths(const Table& table, Axis axis) {
  const auto fits = [&](auto column) { return column.empty() || column.size() == table.rows; };
  if (table.reals.size() + table.integers.size() != table.rows || !fits(table.narrow_keys) ||
      !fits(table.wide_keys) || !fits(table.present) ||
      table.times.size() != (axis == Axis::time ? table.rows : 0)) {
    throw std::invalid_argument("the columns differ in length");
  }
}

}  // namespace

TableWindows compute_table_windows(const Table& table, const TableQuery& request,
                                   const Poll& poll) {
  check_lengths(table, request.window.axis);
  TableWindows windows{.results = SortedResults(request.window)};
  std::atomic<std::uint64_t> late_rows{0};

  Query query;
  query.window = request.window;
  query.late_rows = &late_rows;
  query.source = [&](std::size_t /*index*/, std::size_t block) {
    return std::make_unique<TableSource>(table, block);
  };
  query.sink = [&] { return std::make_unique<TableSink>(windows.results); };
  const ValueKind values = table.integers.empty() ? ValueKind::real : ValueKind::integer;
  windows.integer_results = use_builtin_aggregate(query, request.aggregate, values,
                                                  Evaluation::automatic) == ValueKind::integer;
  const WindowPlan plan(query, request.pattern, request.run);

  Runner runner = plan.start();
  while (!runner.wait_until(now() + kPollInterval)) poll();
  runner.join();
  windows.late_rows = late_rows;
  return windows;
}

TimeSpread spread_of(std::span<const Position> times) noexcept {
  TimeSpread spread{.earliest = times.front(), .latest = times.front(), .worst_lateness = 0};
  for (const Position time : times) {
    if (time >= spread.latest) [[likely]] {
      spread.latest = time;
      continue;
    }
    spread.earliest = std::min(spread.earliest, time);
    spread.worst_lateness =
        std::max(spread.worst_lateness,
                 static_cast<std::uint64_t>(spread.latest) - static_cast<std::uint64_t>(time));
  }
  return spread;
}

}  // namespace headrace::detail
