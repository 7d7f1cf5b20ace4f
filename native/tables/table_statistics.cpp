#include "table_statistics.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "headrace/memory/small_vector.hpp"
#include "headrace/pattern/statistics_function.hpp"
#include "headrace/platform/cpu.hpp"
#include "summariser.hpp"
#include "summary_slicer.hpp"

namespace headrace::detail {
namespace {

/// Only notes each row, and summarises a run of them once it is long enough or its result is read.
class TableStatistics {
 public:
  using Input = RowNumber;
  using Result = Cells;
  using RowSummary = std::vector<SummaryBlock>;

  /// Reading one summarises its rows, so it may be shared among threads only once it has none.
  struct State {
    mutable SmallVector<RowNumber, 4> rows;
    mutable RowSummary summary;
  };

  TableStatistics(const Table& table, std::shared_ptr<const Summariser> summariser)
      : columns_(table.values.data()), summariser_(std::move(summariser)) {
    for (std::size_t turn = 0; turn < to_prefetch_.size(); ++turn) {
      to_prefetch_[turn] = table.values[turn % table.values.size()].bytes();
    }
  }

  void add(State& state, RowNumber row) const {
    // A run's values lie too far apart for the CPU to fetch them ahead itself. So the rows of a
    // cache line take turns to fetch it, each from one column.
    __builtin_prefetch(to_prefetch_[row % to_prefetch_.size()] + row * sizeof(double), 0, 2);
    if (state.rows.size() == state.rows.capacity()) [[unlikely]] {
      make_room_and_add(state, row);
    } else {
      state.rows.push_back(row);
    }
  }

  [[gnu::noinline]] void merge(State& state, const State& later) const {
    summariser_->merge(summary_of(state), summary_of(later));
  }

  [[nodiscard]] State fold(std::span<const RowNumber> rows) const {
    State state;
    add_rows(state.summary, rows);
    return state;
  }

  [[nodiscard]] Result finish(const State& state) const {
    return summariser_->finish(summary_of(state));
  }

  [[nodiscard]] std::span<const Quantile> quantiles() const { return summariser_->quantiles(); }
  [[nodiscard]] double value_of(RowNumber row, const Quantile& quantile) const {
    return columns_[quantile.column].real_at(row);
  }

  RowSummary& summary_of(const State& state) const {
    if (state.rows.empty()) return state.summary;
    summarise(state);
    state.rows.shrink_to_fit();
    return state.summary;
  }

 private:
  static constexpr std::size_t kMostNoted = 128;

  void add_rows(RowSummary& summary, std::span<const RowNumber> rows) const {
    const auto blank = summariser_->of_no_rows();
    if (summary.empty()) summary.assign(blank.begin(), blank.end());
    summariser_->add(summary.data(), rows, false);
    Summariser::rows_in(summary.data()) += std::ssize(rows);
  }

  void summarise(const State& state) const {
    add_rows(state.summary, state.rows);
    state.rows.clear();
  }

  /// In steps, since millions of states with a row or two may be open.
  [[gnu::noinline]] void make_room_and_add(State& state, RowNumber row) const {
    if (state.rows.size() < kMostNoted) {
      state.rows.reserve(std::min(8 * state.rows.size(), kMostNoted));
    } else {
      summarise(state);
    }
    state.rows.push_back(row);
  }

  const ValueColumn* columns_;
  std::shared_ptr<const Summariser> summariser_;
  std::array<const std::byte*, kCacheLine / sizeof(double)> to_prefetch_{};
};

}  // namespace

std::vector<ValueKind> use_table_statistics(Query& query, const Table& table,
                                            std::span<const Statistic> statistics) {
  using State = TableStatistics::State;
  const bool in_order = query.window.axis == Axis::rows || query.window.lateness == 0;
  const auto summariser = std::make_shared<const Summariser>(table, statistics, in_order);
  if (query.window.axis == Axis::time && !query.window.sessions &&
      summariser->quantiles().empty()) {
    query.function = sliced_summaries(summariser);
    return summariser->kinds();
  }
  const TableStatistics aggregate(table, summariser);
  WindowFunction& function = query.function = statistics_function(aggregate, query.window);
  if (function.first && aggregate.quantiles().empty()) {
    // The second stage's replicas may share a part.
    function.first = finished_by<State>(function.first, [aggregate](const State& part) {
      return State{.rows = {}, .summary = aggregate.summary_of(part)};
    });
  }
  return summariser->kinds();
}

}  // namespace headrace::detail
