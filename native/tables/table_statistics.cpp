#include "table_statistics.hpp"

#include <algorithm>
#include <memory>

#include "headrace/pattern/statistics_function.hpp"
#include "summariser.hpp"

namespace headrace::detail {
namespace {

/// Only notes each row, and summarises a run of them once it is long enough or its result is read.
class TableStatistics {
 public:
  using Input = RowNumber;
  using Result = std::vector<Cell>;

  /// Reading one summarises its rows, so it may be shared among threads only once it has none.
  struct State {
    mutable std::vector<RowNumber> rows;
    mutable RowSummary summary;
  };

  TableStatistics(const Table& table, std::shared_ptr<const Summariser> summariser)
      : columns_(table.values.data()), summariser_(std::move(summariser)) {}

  void add(State& state, RowNumber row) const {
    if (state.rows.size() == state.rows.capacity()) [[unlikely]] {
      make_room(state);
    }
    state.rows.push_back(row);
  }

  [[gnu::noinline]] void merge(State& state, const State& later) const {
    summariser_->merge(summary_of(state), summary_of(later));
  }

  [[nodiscard]] State fold(std::span<const RowNumber> rows) const {
    State state;
    summariser_->add(state.summary, rows);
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
    if (!state.rows.empty()) summariser_->add(state.summary, std::exchange(state.rows, {}));
    return state.summary;
  }

 private:
  /// In steps, since millions of states with a row or two may be open.
  [[gnu::noinline]] void make_room(State& state) const {
    if (state.rows.size() < Summariser::kLongestRun) {
      state.rows.reserve(
          std::clamp<std::size_t>(8 * state.rows.size(), 4, Summariser::kLongestRun));
      return;
    }
    summariser_->add(state.summary, state.rows);
    state.rows.clear();
  }

  const ValueColumn* columns_;
  std::shared_ptr<const Summariser> summariser_;
};

}  // namespace

std::vector<ValueKind> use_table_statistics(Query& query, const Table& table,
                                            std::span<const Statistic> statistics) {
  using State = TableStatistics::State;
  const bool in_order = query.window.axis == Axis::rows || query.window.lateness == 0;
  const auto summariser = std::make_shared<const Summariser>(table, statistics, in_order);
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
