#include "summariser.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <utility>

#include "headrace/window/aggregates.hpp"

namespace headrace::detail {
namespace {

/// Some rows of the table. It gathers a column's values into an array, and keeps the last two.
class RowRun {
 public:
  explicit RowRun(std::span<const RowNumber> rows) : rows_(rows) {}

  [[nodiscard]] std::span<const RowNumber> rows() const noexcept { return rows_; }

  std::span<const double> reals(const ValueColumn& column) noexcept {
    if (reals_[latest_].column != &column) latest_ ^= 1;
    Gathered& gathered = reals_[latest_];
    if (std::exchange(gathered.column, &column) != &column) {
      gather(gathered.values.data(), [column](RowNumber row) { return column.real_at(row); });
    }
    return {gathered.values.data(), rows_.size()};
  }

 private:
  struct Gathered {
    const ValueColumn* column = nullptr;
    std::array<double, Summariser::kLongestRun> values;
  };

  template <class ValueAt>
  void gather(double* to, ValueAt value_at) const noexcept {
#pragma GCC unroll 4
    for (const RowNumber row : rows_) *to++ = value_at(row);
  }

  std::span<const RowNumber> rows_;
  std::array<Gathered, 2> reals_;
  std::size_t latest_ = 0;
};

// A fold has a `State`, `State operator()(RowRun&)` and `merge`. Equal folds share their state.

struct RowCount {
  using State = std::int64_t;

  State operator()(RowRun& run) const { return std::ssize(run.rows()); }
  static void merge(State& rows, State more) { rows += more; }
  bool operator==(const RowCount&) const = default;
};

template <class Aggregate>
struct ColumnAggregate {
  using State = typename Aggregate::State;

  State operator()(RowRun& run) const {
    if constexpr (Real<typename Aggregate::Input>) {
      return aggregate.fold(run.reals(*column));
    } else {
      State state{};
      for (const RowNumber row : run.rows()) Aggregate::add(state, column->integer_at(row));
      return state;
    }
  }
  static void merge(State& state, const State& other) { Aggregate::merge(state, other); }
  bool operator==(const ColumnAggregate& other) const { return column == other.column; }

  const ValueColumn* column;
  Aggregate aggregate{};
};

/// The first or the last value. Of rows that are in order it reads one, unless that is missing.
struct ColumnEnd {
  using State = Ranked;

  State operator()(RowRun& run) const {
    const std::span rows = run.rows();
    const std::int64_t flip = is_last ? -1 : 0;
    Ranked end;
    for (std::size_t skipped = 0; skipped < rows.size(); ++skipped) {
      const RowNumber row = rows[is_last ? rows.size() - 1 - skipped : skipped];
      const double real = column->real_at(row);
      if (!is_present(real)) continue;
      Earliest::add(end,
                    {.bits = column->kind() == ValueKind::real ? std::bit_cast<std::int64_t>(real)
                                                               : column->integers[row],
                     .time = (times != nullptr ? times[row] : 0) ^ flip,
                     .row = static_cast<std::int64_t>(row) ^ flip});
      if (in_order) break;
    }
    return end;
  }
  static void merge(State& state, const State& other) { Earliest::merge(state, other); }
  bool operator==(const ColumnEnd&) const = default;

  const ValueColumn* column;
  const Position* times;
  bool is_last;
  bool in_order;
};

/// Skips the rows in which the value or the weight is missing.
struct WeightedMean {
  /// Wide enough for any product of two doubles.
  struct State {
    long double sum = 0;
    long double weight = 0;
  };

  State operator()(RowRun& run) const {
    const std::span<const double> values = run.reals(*column);
    const std::span<const double> all_weights = run.reals(*weights);
    std::array<double, Summariser::kLongestRun> products;
    std::array<double, Summariser::kLongestRun> counted;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double weight = all_weights[row];
      const double product = values[row] * weight;
      products[row] = product;
      counted[row] = is_present(product) ? weight : 0;
    }
    const double sum = folds->sum({products.data(), values.size()});
    const double weight = folds->sum({counted.data(), values.size()});
    // Beside a larger sum, products that underflowed make no difference.
    constexpr double kLeastExactSum = 1e-280;
    if (std::isfinite(sum + weight) && std::abs(sum) > kLeastExactSum) return {sum, weight};
    State wide;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!is_present(products[row])) continue;
      merge(wide, {static_cast<long double>(values[row]) * all_weights[row], all_weights[row]});
    }
    return wide;
  }
  static void merge(State& state, const State& other) {
    state.sum += other.sum;
    state.weight += other.weight;
  }
  static Cell mean(const State& state) {
    return Cell(state.weight != 0 ? static_cast<double>(state.sum / state.weight)
                                  : kMissing<double>);
  }
  bool operator==(const WeightedMean&) const = default;

  const ValueColumn* column;
  const ValueColumn* weights;
  const VectorFolds* folds = &vector_folds();
};

template <class Fold>
const typename Fold::State& state_at(const std::byte* bytes) noexcept {
  return *reinterpret_cast<const typename Fold::State*>(bytes);
}

}  // namespace

class Summariser::Part {
 public:
  explicit Part(std::size_t offset) : offset(offset) {}
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  virtual void add(std::byte* summary, RowRun& run) const = 0;
  virtual void merge(std::byte* summary, const std::byte* other) const = 0;

  const std::size_t offset;
};

namespace {

template <class Fold>
class FoldPart final : public Summariser::Part {
  using State = typename Fold::State;

 public:
  FoldPart(std::size_t offset, const Fold& fold) : Part(offset), fold(fold) {}

  void add(std::byte* summary, RowRun& run) const override {
    Fold::merge(*reinterpret_cast<State*>(summary + offset), fold(run));
  }
  void merge(std::byte* summary, const std::byte* other) const override {
    Fold::merge(*reinterpret_cast<State*>(summary + offset), state_at<Fold>(other + offset));
  }

  const Fold fold;
};

}  // namespace

template <auto kFinish, class Fold>
Summariser::Reading Summariser::reading_of(const Fold& fold, ValueKind kind) {
  using State = typename Fold::State;
  const auto read = [](const std::byte* state) { return kFinish(state_at<Fold>(state)); };
  for (const auto& part : parts_) {
    const auto* alike = dynamic_cast<const FoldPart<Fold>*>(part.get());
    if (alike != nullptr && alike->fold == fold) return {part->offset, read, kind};
  }
  constexpr std::size_t kAlignment = alignof(std::max_align_t);
  const std::size_t offset = of_no_rows_.size();
  of_no_rows_.resize(offset + (sizeof(State) + kAlignment - 1) / kAlignment * kAlignment);
  std::construct_at(reinterpret_cast<State*>(&of_no_rows_[offset]));
  parts_.push_back(std::make_unique<FoldPart<Fold>>(offset, fold));
  return {offset, read, kind};
}

template <class Value>
Summariser::Reading Summariser::plan(const Statistic& statistic) {
  using Min = Extreme<Value, false>;
  using Max = Extreme<Value, true>;
  constexpr ValueKind kReal = ValueKind::real;
  const std::string& name = statistic.aggregate;
  const ValueColumn* const column = &table_.values[statistic.column];
  const ValueKind own = column->kind();
  const ColumnAggregate<Total<Value>> total{column};
  const ColumnAggregate<Moments<Value>> moments{column};
  if (name == "count") return reading_of<Total<Value>::count>(total, kReal);
  if (name == "mean") return reading_of<Total<Value>::mean>(total, kReal);
  if (name == "var") return reading_of<Moments<Value>::var>(moments, kReal);
  if (name == "std") return reading_of<Moments<Value>::std>(moments, kReal);
  if (name == "sum") return reading_of<Sum<Value>::sum>(ColumnAggregate<Sum<Value>>{column}, own);
  if (name == "min") return reading_of<Min::best>(ColumnAggregate<Min>{column}, own);
  if (name == "max") return reading_of<Max::best>(ColumnAggregate<Max>{column}, own);
  if (name == "first" || name == "last") {
    const Position* const times = table_.times.empty() ? nullptr : table_.times.data();
    return reading_of<Earliest::value>(ColumnEnd{column, times, name == "last", in_order_}, own);
  }
  if (name == "weighted_mean") {
    const WeightedMean weighted{column, &table_.values.at(statistic.weights)};
    return reading_of<WeightedMean::mean>(weighted, kReal);
  }
  const double level = name == "median" ? kMedian : statistic.level;
  if ((name != "median" && name != "quantile") || std::isnan(level) || level < 0 || level > 1) {
    throw std::invalid_argument(name + " is neither an aggregate nor a quantile from 0 to 1");
  }
  quantiles_.push_back({.level = level, .place = readings_.size(), .column = statistic.column});
  return {0, [](const std::byte* /*state*/) { return Cell(); }, kReal};
}

Summariser::Summariser(const Table& table, std::span<const Statistic> statistics, bool in_order)
    : table_(table), in_order_(in_order) {
  parts_.push_back(std::make_unique<FoldPart<RowCount>>(0, RowCount{}));
  of_no_rows_.resize(alignof(std::max_align_t));
  for (const Statistic& statistic : statistics) {
    const bool is_real = table.values.at(statistic.column).kind() == ValueKind::real;
    readings_.push_back(is_real ? plan<double>(statistic) : plan<MaybeInteger>(statistic));
  }
}

Summariser::~Summariser() = default;

void Summariser::add(RowSummary& summary, std::span<const RowNumber> rows) const {
  if (summary.empty()) summary = of_no_rows_;
  for (std::size_t first = 0; first < rows.size(); first += kLongestRun) {
    RowRun run(rows.subspan(first, std::min(kLongestRun, rows.size() - first)));
    for (const auto& part : parts_) part->add(summary.data(), run);
  }
}

void Summariser::merge(RowSummary& summary, const RowSummary& other) const {
  if (summary.empty()) {
    summary = other;
  } else if (!other.empty()) {
    for (const auto& part : parts_) part->merge(summary.data(), other.data());
  }
}

std::vector<Cell> Summariser::finish(const RowSummary& summary) const {
  const std::byte* const states = summary.empty() ? of_no_rows_.data() : summary.data();
  std::vector<Cell> cells(readings_.size());
  std::ranges::transform(readings_, cells.begin(), [states](const Reading& reading) {
    return reading.read(states + reading.offset);
  });
  cells.front().set_rows(state_at<RowCount>(states));
  return cells;
}

std::vector<ValueKind> Summariser::kinds() const {
  std::vector<ValueKind> kinds(readings_.size());
  std::ranges::transform(readings_, kinds.begin(), &Reading::kind);
  return kinds;
}

}  // namespace headrace::detail
