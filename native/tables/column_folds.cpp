#include "column_folds.hpp"

#include <array>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "headrace/window/aggregates.hpp"
#include "headrace/window/sliding_quantile.hpp"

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
  SlidingQuantile median;
  const std::size_t overlap = panes.in_window();
  panes.read(results.size() + overlap - 1, [&](auto rows, std::size_t pane) {
    median.open(static_cast<std::uint32_t>(overlap));
    median.add(rows);
    if (pane + 1 >= overlap) results[pane + 1 - overlap] = bits_of(median.close());
  });
}

/// Reads a row or so of each window. Those lie too far apart for the CPU to fetch them ahead
/// itself.
template <bool kLast>
void outermost_windows(Panes panes, Results results) {
  constexpr std::size_t kWindowsAhead = 64;
  const std::span<const double> rows = panes.rows();
  const std::size_t slide = panes.slide();
  const std::size_t length = slide * panes.in_window();
  // The last values are the first ones of the mirrored column.
  const auto row_at = [&](std::size_t row) -> const double& {
    return rows[kLast ? rows.size() - 1 - row : row];
  };
  std::size_t found = 0;
  for (std::size_t window = 0, start = 0; window < results.size(); ++window, start += slide) {
    __builtin_prefetch(&row_at(std::min(start + kWindowsAhead * slide, rows.size() - 1)));
    found = std::max(found, start);
    while (found < start + length && !is_present(row_at(found))) ++found;
    results[kLast ? results.size() - 1 - window : window] =
        bits_of(Cell(found < start + length ? row_at(found) : kMissing<double>));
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
      {"first", outermost_windows<false>},
      {"last", outermost_windows<true>},
      {"median", median_windows},
  });
  return find_named(kFolds, "aggregate", aggregate);
}

}  // namespace headrace::detail
