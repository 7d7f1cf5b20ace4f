#include "column_folds.hpp"

#include <array>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "headrace/window/aggregates.hpp"
#include "headrace/window/sliding_median.hpp"

namespace headrace::detail {
namespace {

using Results = std::span<std::int64_t>;

std::int64_t bits_of(Cell cell) noexcept { return cell.integer().value; }

/// Cuts the panes into blocks as long as a window. A window is then the end of one block and the
/// beginning of the next: two stacks, whose turns are known beforehand. Nothing is subtracted.
template <class Aggregate, auto kFinish>
void fold_windows(Panes panes, Results results) {
  using State = typename Aggregate::State;
  const Aggregate aggregate;
  const std::size_t overlap = panes.in_window();
  std::vector<State> block(overlap);
  State* const states = block.data();
  panes.read(overlap, [&](auto rows, std::size_t pane) { states[pane] = aggregate.fold(rows); });
  for (std::size_t first = 0; first < results.size(); first += overlap) {
    State end = states[overlap - 1];
    for (std::size_t pane = overlap - 1; pane-- != 0;) {
      State longer = states[pane];
      aggregate.merge(longer, end);
      states[pane] = end = longer;
    }
    std::int64_t* const out = &results[first];
    out[0] = bits_of(kFinish(end));
    State beginning{};
    panes.read(std::min(overlap, results.size() - first - 1), [&](auto rows, std::size_t pane) {
      const State state = aggregate.fold(rows);
      states[pane] = state;
      if (pane + 1 == overlap) return;
      aggregate.merge(beginning, state);
      State window = states[pane + 1];
      aggregate.merge(window, beginning);
      out[pane + 1] = bits_of(kFinish(window));
    });
  }
}

void median_windows(Panes panes, Results results) {
  SlidingMedian median;
  const std::size_t overlap = panes.in_window();
  panes.read(results.size() + overlap - 1, [&](auto rows, std::size_t pane) {
    median.open(static_cast<std::uint32_t>(overlap));
    median.add(rows);
    if (pane + 1 >= overlap) results[pane + 1 - overlap] = bits_of(median.close());
  });
}

void first_windows(Panes panes, Results results) {
  const std::span<const double> rows = panes.rows();
  const std::size_t slide = panes.slide();
  const std::size_t length = slide * panes.in_window();
  std::size_t found = 0;
  for (std::size_t window = 0, start = 0; window < results.size(); ++window, start += slide) {
    found = std::max(found, start);
    while (found < start + length && !is_present(rows[found])) ++found;
    results[window] = bits_of(Cell(found < start + length ? rows[found] : kMissing<double>));
  }
}

void last_windows(Panes panes, Results results) {
  const std::span<const double> rows = panes.rows();
  const std::size_t slide = panes.slide();
  const std::size_t length = slide * panes.in_window();
  std::size_t end = rows.size();
  std::size_t after_found = end;
  for (std::size_t window = results.size(); window-- != 0; end -= slide) {
    after_found = std::min(after_found, end);
    while (after_found > end - length && !is_present(rows[after_found - 1])) --after_found;
    results[window] =
        bits_of(Cell(after_found > end - length ? rows[after_found - 1] : kMissing<double>));
  }
}

/// `Total` without its sum.
struct Count {
  using State = double;

  static void merge(double& count, double later) { count += later; }
  [[nodiscard]] double fold(std::span<const double> values) const { return folds->count(values); }
  static Cell count(double count) {
    return Cell(MaybeInteger{static_cast<std::int64_t>(count), true});
  }

  const VectorFolds* folds = &vector_folds();
};

}  // namespace

ColumnFold column_fold_named(std::string_view aggregate) {
  using Min = Extreme<double, false>;
  using Max = Extreme<double, true>;
  static constexpr auto kFolds = std::to_array<Named<ColumnFold>>({
      {"count", fold_windows<Count, Count::count>},
      {"sum", fold_windows<Sum<double>, Sum<double>::sum>},
      {"mean", fold_windows<Total<double>, Total<double>::mean>},
      {"min", fold_windows<Min, Min::best>},
      {"max", fold_windows<Max, Max::best>},
      {"var", fold_windows<Moments<double>, Moments<double>::var>},
      {"std", fold_windows<Moments<double>, Moments<double>::std>},
      {"first", first_windows},
      {"last", last_windows},
      {"median", median_windows},
  });
  return find_named(kFolds, "aggregate", aggregate);
}

}  // namespace headrace::detail
