#include "table_windows.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "headrace/pattern/builtin_aggregates.hpp"
#include "headrace/pattern/window_plan.hpp"
#include "table_statistics.hpp"

namespace headrace::detail {
namespace {

/// Long enough that few slices are in two, and short enough that few wait for another source's.
constexpr std::size_t kLongestStripe = std::size_t{1} << 17;
constexpr std::size_t kFewestStripesOfSource = 4;

/// The copies of a sink share the results. Each key's come in order all the same: under time
/// windows from a node that the threads take turns to run, and otherwise from one thread.
class TableSink final : public Node {
 public:
  /// Its key `k` is the table's `k * key_step + first_key`.
  TableSink(SortedResults& results, std::mutex& mutex, KeyId first_key, KeyId key_step)
      : results_(results), mutex_(mutex), first_key_(first_key), key_step_(key_step) {}

  void process(const Batch& batch) override {
    Batch renamed = batch;
    if (key_step_ != 1) {
      keys_.assign(batch.keys, batch.keys + batch.size);
      for (KeyId& key : keys_) key = key * key_step_ + first_key_;
      renamed.keys = keys_.data();
      renamed.key_limit = std::ranges::max(keys_) + 1;
    }
    const std::scoped_lock lock(mutex_);
    results_.add(renamed);
  }

 private:
  SortedResults& results_;
  std::mutex& mutex_;
  const KeyId first_key_;
  const KeyId key_step_;
  std::vector<KeyId> keys_;
};

TableShares shares_of(const Table& table, const TableQuery& request, const Poll& poll) {
  const std::size_t sources = request.pattern.pattern == "late_merge" ? request.pattern.workers : 1;
  if (sources <= 1) return {.stripe = table.rows + 1};
  TableShares shares{.sources = sources,
                     .stripe = std::clamp<std::size_t>(
                         table.rows / (sources * kFewestStripesOfSource), 1, kLongestStripe)};
  if (request.has_late_rows)
    shares.spreads = running_spreads(table.times, shares.stripe, sources, poll);
  return shares;
}

/// One built-in aggregate has an operator of its own, which is faster. But that of `first` and
/// `last` breaks ties of time by counting rows, which only a source of all rows can do.
bool has_own_operator(const TableQuery& request, std::size_t sources) {
  const std::string& name = request.statistics.at(0).aggregate;
  if ((name == "first" || name == "last") && request.window.axis == Axis::time && sources > 1) {
    return false;
  }
  return request.statistics.size() == 1 && std::ranges::count(builtin_aggregate_names(), name) != 0;
}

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
  const TableShares shares = shares_of(table, request, poll);
  const bool is_built_in = has_own_operator(request, shares.sources);
  const ValueColumn* const column = is_built_in ? &table.values.at(first.column) : nullptr;
  TableWindows windows{.results = SortedResults(request.window, request.statistics.size())};
  std::atomic<std::uint64_t> late_rows{0};

  Query query;
  query.window = request.window;
  query.late_rows = &late_rows;
  query.sources = shares.sources;
  query.source = [&](std::size_t index, std::size_t block) {
    return make_table_source(table, column, shares, index, block);
  };
  std::mutex results_mutex;
  const auto key_step = static_cast<KeyId>(request.window.axis == Axis::rows ? shares.sources : 1);
  const auto make_sink = [&](std::size_t copy) -> NodePtr {
    return std::make_unique<TableSink>(windows.results, results_mutex, static_cast<KeyId>(copy),
                                       key_step);
  };
  if (shares.sources > 1) {
    query.sink_copies = make_sink;
  } else {
    query.sink = std::bind_front(make_sink, 0);
  }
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

}  // namespace headrace::detail
