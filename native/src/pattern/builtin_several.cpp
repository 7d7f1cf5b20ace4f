#include "headrace/pattern/builtin_several.hpp"

#include <bit>
#include <vector>

#include "builtin_table.hpp"
#include "headrace/pattern/statistics_function.hpp"

namespace headrace::detail {
namespace {

/// Has a state for every aggregate, and updates those that are asked for. So it allocates nothing.
class SeveralAggregates {
  using Min = Extreme<double, false>;
  using Max = Extreme<double, true>;

 public:
  using Input = Ranked;
  using Result = SeveralCells;

  struct State {
    Ranked first;
    Ranked last;
    Min::State min;
    Max::State max;
    Total<double>::State total;
    Moments<double>::State moments;
  };

  explicit SeveralAggregates(std::span<const std::string> names) {
    require_between("the number of aggregates", std::ssize(names), 1, kMost);
    for (const std::string& name : names) {
      parts_ |= find_named(readings(), "aggregate", name).part;
      if (name == "median") median_ = size_;
      wanted_[size_++] = static_cast<std::uint8_t>(
          std::ranges::find(readings(), name, &Named<Reading>::name) - readings().begin());
    }
  }

  void add(State& state, const Ranked& row) const {
    const auto value = std::bit_cast<double>(row.bits);
    if (!is_present(value)) return;
    if (has(kEnds)) {
      Earliest::add(state.first, row);
      Earliest::add(state.last, {.bits = row.bits, .time = ~row.time, .row = ~row.row});
    }
    if (has(kExtremes)) {
      Min::add(state.min, value);
      Max::add(state.max, value);
    }
    if (has(kTotal)) Total<double>::add(state.total, value);
    if (has(kMoments)) Moments<double>::add(state.moments, value);
  }

  [[gnu::noinline]] void merge(State& state, const State& later) const {
    if (has(kEnds)) {
      Earliest::merge(state.first, later.first);
      Earliest::merge(state.last, later.last);
    }
    if (has(kExtremes)) {
      Min::merge(state.min, later.min);
      Max::merge(state.max, later.max);
    }
    if (has(kTotal)) Total<double>::merge(state.total, later.total);
    if (has(kMoments)) Moments<double>::merge(state.moments, later.moments);
  }

  [[nodiscard]] Result finish(const State& state) const {
    Result result;
    for (std::size_t place = 0; place < size_; ++place) {
      result[place] = readings()[wanted_[place]].value.read(state);
    }
    return result;
  }

  [[nodiscard]] std::span<const Quantile> quantiles() const {
    static constexpr auto kMedians = [] {
      std::array<Quantile, kMost> all{};
      for (std::size_t place = 0; place < kMost; ++place) all[place] = {kMedian, place, 0};
      return all;
    }();
    return std::span(kMedians).subspan(median_, median_ < kMost ? 1 : 0);
  }

  static double value_of(const Ranked& row, const Quantile& /*quantile*/) {
    return std::bit_cast<double>(row.bits);
  }

  [[nodiscard]] Result of_window(std::span<const Ranked> rows) const {
    Result result = finish(fold_rows(*this, rows));
    for (const Quantile& median : quantiles()) {
      std::vector<double> values;
      values.reserve(rows.size());
      for (const Ranked& row : rows) values.push_back(value_of(row, median));
      result[median.place] = quantile_of(values);
    }
    return result;
  }

 private:
  static constexpr std::uint8_t kMost = std::tuple_size_v<Result>;
  static constexpr unsigned kEnds = 1;
  static constexpr unsigned kExtremes = 2;
  static constexpr unsigned kTotal = 4;
  static constexpr unsigned kMoments = 8;

  using Read = Cell (*)(const State&);

  struct Reading {
    unsigned part;
    Read read;
  };

  template <auto kPart, auto kFinish>
  static Cell read(const State& state) {
    return kFinish(state.*kPart);
  }

  static std::span<const Named<Reading>> readings() {
    static constexpr auto kReadings = std::to_array<Named<Reading>>({
        {"count", {kTotal, read<&State::total, Total<double>::count>}},
        {"sum", {kTotal, [](const State& state) { return Cell(state.total.sum); }}},
        {"mean", {kTotal, read<&State::total, Total<double>::mean>}},
        {"min", {kExtremes, read<&State::min, Min::best>}},
        {"max", {kExtremes, read<&State::max, Max::best>}},
        {"var", {kMoments, read<&State::moments, Moments<double>::var>}},
        {"std", {kMoments, read<&State::moments, Moments<double>::std>}},
        {"first", {kEnds, read<&State::first, Earliest::value>}},
        {"last", {kEnds, read<&State::last, Earliest::value>}},
        {"median", {0, [](const State& /*state*/) { return Cell(); }}},
    });
    return kReadings;
  }

  [[nodiscard]] bool has(unsigned part) const noexcept { return (parts_ & part) != 0; }

  std::uint8_t parts_ = 0;
  std::uint8_t size_ = 0;
  std::uint8_t median_ = kMost;               // its place, if it is wanted
  std::array<std::uint8_t, kMost> wanted_{};  // places in `readings()`
};

template <class Aggregate, class Finish>
WindowFunction evaluated(const Aggregate& aggregate, Evaluation evaluation, const Finish& finish) {
  WindowFunction function = aggregate_function<Axis::rows>(aggregate, evaluation);
  function.single = finished_by<typename Aggregate::State>(function.single, finish);
  function.second = finished_by<typename Aggregate::State>(function.second, finish);
  return function;
}

}  // namespace

void use_builtin_aggregates(Query& query, std::span<const std::string> names,
                            Evaluation evaluation) {
  const SeveralAggregates several(names);
  if (evaluation == Evaluation::automatic || query.window.sessions) {
    query.function = statistics_function(several, query.window);
  } else if (several.quantiles().empty()) {
    query.function = evaluated(several, evaluation,
                               [several](const auto& state) { return several.finish(state); });
  } else {
    query.function = evaluated(AllRows<Ranked>{}, evaluation,
                               [several](const auto& rows) { return several.of_window(rows); });
  }
  rank_rows(query, ValueKind::real, /*reversed=*/false);
}

}  // namespace headrace::detail
