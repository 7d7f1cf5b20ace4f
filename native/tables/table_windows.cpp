#include "table_windows.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <numeric>
#include <vector>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/pattern/window_plan.hpp"
#include "table_statistics.hpp"

namespace headrace::detail {
namespace {

/// Reads the table in place. Small integer keys serve as their own ids, and are checked a block at
/// a time, while that block is in the cache anyway.
class TableSource final : public Node {
 public:
  /// The tuples are the values of `column`; if that is null, the numbers of the rows.
  TableSource(const Table& table, const ValueColumn* column, std::size_t block)
      : table_(table), column_(column), block_(block), keys_(block) {}

  void generate() override {
    for (std::size_t first = 0; first < table_.rows; first += block_) {
      const std::size_t count = std::min(block_, table_.rows - first);
      Batch batch;
      const auto use_keys = [&](auto keys) {
        if (!keys.empty()) set_keys(batch, keys.subspan(first, count));
      };
      std::apply([&](auto... keys) { (use_keys(keys), ...); }, table_.keys);
      if (!table_.times.empty()) batch.positions = &table_.times[first];
      set_values(batch, first, count);
      out().send(batch);
    }
  }

 private:
  template <class Key>
  void set_keys(Batch& batch, std::span<const Key> keys) {
    // A key beyond the limit so far sets the top bit. Unlike a maximum, this is vector code on any
    // CPU.
    const auto last = static_cast<Key>(key_limit_ - 1);
    Key bits = 0;
    KeyId* const ids = keys_.data();
    for (std::size_t row = 0; row < keys.size(); ++row) {
      bits |= keys[row] | (last - keys[row]);
      ids[row] = static_cast<KeyId>(keys[row]);
    }
    if (std::countl_one(bits) != 0) {
      const Key largest = std::ranges::max(keys);
      if (largest >= table_.key_limit) throw KeysNotDense();
      key_limit_ = std::max(key_limit_, static_cast<KeyId>(largest) + 1);
    }
    batch.keys = ids;
    batch.key_limit = key_limit_;
  }

  void set_values(Batch& batch, std::size_t first, std::size_t count) {
    if (column_ == nullptr) {
      numbers_.resize(count);
      std::iota(numbers_.begin(), numbers_.end(), first);
      batch.set_tuples(numbers_.data(), count);
    } else if (column_->kind() == ValueKind::real) {
      batch.set_tuples(&column_->reals[first], count);
    } else {
      const ValueColumn column = *column_;
      integers_.resize(count);
      for (std::size_t row = 0; row < count; ++row) integers_[row] = column.integer_at(first + row);
      batch.set_tuples(integers_.data(), count);
    }
  }

  const Table& table_;
  const ValueColumn* const column_;
  const std::size_t block_;
  KeyId key_limit_ = 1;
  std::vector<KeyId> keys_;
  std::vector<MaybeInteger> integers_;
  std::vector<RowNumber> numbers_;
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
  const auto is_whole = [&](const ValueColumn& column) {
    return column.reals.size() + column.integers.size() == table.rows && fits(column.present);
  };
  if (!std::ranges::all_of(table.values, is_whole) ||
      !std::apply([&](auto... keys) { return (fits(keys) && ...); }, table.keys) ||
      table.times.size() != (axis == Axis::time ? table.rows : 0)) {
    throw std::invalid_argument("the columns differ in length");
  }
}

}  // namespace

TableWindows compute_table_windows(const Table& table, const TableQuery& request,
                                   const Poll& poll) {
  check_lengths(table, request.window.axis);
  const Statistic& first = request.statistics.at(0);
  // One built-in aggregate has an operator of its own, which is faster.
  const bool is_built_in = request.statistics.size() == 1 &&
                           std::ranges::count(builtin_aggregate_names(), first.aggregate) != 0;
  const ValueColumn* const column = is_built_in ? &table.values.at(first.column) : nullptr;
  TableWindows windows{.results = SortedResults(request.window, request.statistics.size())};
  std::atomic<std::uint64_t> late_rows{0};

  Query query;
  query.window = request.window;
  query.late_rows = &late_rows;
  query.source = [&](std::size_t /*index*/, std::size_t block) {
    return std::make_unique<TableSource>(table, column, block);
  };
  query.sink = [&] { return std::make_unique<TableSink>(windows.results); };
  if (is_built_in) {
    windows.kinds = {
        use_builtin_aggregate(query, first.aggregate, column->kind(), Evaluation::automatic)};
  } else {
    windows.kinds = use_table_statistics(query, table, request.statistics);
  }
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
