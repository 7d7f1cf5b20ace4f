#include "summariser.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "headrace/window/aggregates.hpp"
#include "row_run.hpp"

namespace headrace::detail {
namespace {

// A fold has a `column`, a `State`, `State operator()(RowRun&)`, `merge`, and `adder`. That gives a
// function of a row's place and number, which adds a row that has a value to a state of its own.
// Equal folds share their state.

/// One fold's state in the summary of each row of a run.
template <class State>
struct StateOfEach {
  State& operator()(std::size_t place) const noexcept {
    return *reinterpret_cast<State*>(reinterpret_cast<std::byte*>(summaries[place]) + offset);
  }

  SummaryBlock* const* summaries;
  std::size_t offset;
};

std::int64_t bits_at(const std::byte* cells, RowNumber row) noexcept {
  std::int64_t bits = 0;
  std::memcpy(&bits, cells + row * sizeof(bits), sizeof(bits));
  return bits;
}

using RealPair [[gnu::vector_size(16)]] = double;

template <class Aggregate>
struct ColumnAggregate {
  using State = typename Aggregate::State;

  State operator()(RowRun& run) const {
    if constexpr (Real<typename Aggregate::Input>) {
      return aggregate.fold(run.reals(*column));
    } else {
      State state{};
      run.for_each_present(*column,
                           adder([&](std::size_t /*place*/) -> State& { return state; }, run));
      return state;
    }
  }
  auto adder(auto state_at, RowRun& /*run*/) const {
    if constexpr (Real<typename Aggregate::Input>) {
      return [state_at, all = column->reals.data()](std::size_t place, RowNumber row) {
        const double value = all[row];
        if (!is_present(value)) __builtin_unreachable();
        Aggregate::add(state_at(place), value);
      };
    } else {
      return [state_at, all = column->integers.data()](std::size_t place, RowNumber row) {
        Aggregate::add(state_at(place), {.value = all[row], .present = true});
      };
    }
  }
  static void merge(State& state, const State& other) { Aggregate::merge(state, other); }
  bool operator==(const ColumnAggregate& other) const { return column == other.column; }

  const ValueColumn* column;
  Aggregate aggregate{};
};

/// Keeps to 64 bits until those overflow.
struct IntegerSum {
  using Input = MaybeInteger;
  struct State {
    std::int64_t low = 0;
    std::int64_t wraps = 0;
  };

  static void add(State& state, MaybeInteger number) {
    std::int64_t low = 0;
    if (__builtin_add_overflow(state.low, number.value, &low)) [[unlikely]] {
      return add_and_wrap(state, number.value);
    }
    state.low = low;
  }
  [[gnu::cold, gnu::noinline]] static void add_and_wrap(State& state, std::int64_t number) {
    state.low = static_cast<std::int64_t>(WideInteger{state.low} + number);
    state.wraps += number < 0 ? -1 : 1;
  }
  static void merge(State& state, const State& other) {
    add(state, {.value = other.low, .present = true});
    state.wraps += other.wraps;
  }
  static Cell sum(const State& state) {
    return Sum<MaybeInteger>::sum(state.wraps * (WideInteger{1} << 64) + state.low);
  }
};

/// The least value and the least of their opposites, which one instruction finds together.
struct RealExtremes {
  using Input = double;
  struct State {
    RealPair least{kMissing<double>, kMissing<double>};
  };

  /// `value` is present.
  static void add(State& state, double value) { lower(state.least, RealPair{value, -value}); }
  static void merge(State& state, const State& other) {
    if (is_present(other.least[0])) lower(state.least, other.least);
  }
  /// A missing `least` fails the comparison, and so gives way.
  static void lower(RealPair& least, RealPair other) { least = least < other ? least : other; }
  [[nodiscard]] State fold(std::span<const double> values) const {
    return {RealPair{folds->min(values), -folds->max(values)}};
  }
  static Cell min(const State& state) { return Cell(state.least[0]); }
  static Cell max(const State& state) { return Cell(-state.least[1]); }

  const VectorFolds* folds = &vector_folds();
};

/// The first or the last value of rows that come in any order. Times that are slightly out of order
/// would make a branch on them a guess.
template <bool kLast>
struct RankedEnd {
  using State = Ranked;
  static constexpr std::int64_t kFlip = kLast ? -1 : 0;

  State operator()(RowRun& run) const {
    const auto rank_of = [](const Ranked& row) {
      return WideInteger{row.time} << 64 | static_cast<std::uint64_t>(row.row);
    };
    WideInteger best = rank_of({});
    run.for_each_present(*column, [&](std::size_t /*place*/, RowNumber row) {
      best = std::min(best, rank_of(ranked(row)));
    });
    const auto row = static_cast<std::int64_t>(best);
    return row == Ranked::kLast ? Ranked{} : ranked(static_cast<RowNumber>(row ^ kFlip));
  }
  auto adder(StateOfEach<State> states, RowRun& /*run*/) const {
    return [states, *this](std::size_t place, RowNumber number) {
      const Ranked row = ranked(number);
      Ranked& end = states(place);
      if constexpr (kLast) {
        Ranked unused;
        const std::array choices{&unused, &end};
        *choices[row.time <= end.time ? 1 : 0] = row;
      } else if (row.time < end.time) [[unlikely]] {
        end = row;
      }
    };
  }
  [[nodiscard]] Ranked ranked(RowNumber row) const {
    return {.bits = bits_at(cells, row),
            .time = times[row] ^ kFlip,
            .row = static_cast<std::int64_t>(row) ^ kFlip};
  }
  static void merge(State& state, const State& other) { Earliest::merge(state, other); }
  bool operator==(const RankedEnd&) const = default;

  const ValueColumn* column;
  const Position* times;
  const std::byte* cells = column->bytes();
};

/// The first and the last value of rows that come in order. Of a run it reads two, unless those
/// are missing.
struct OrderedEnds {
  static constexpr RowNumber kNoRow = std::numeric_limits<RowNumber>::max();

  struct End {
    std::int64_t bits = std::bit_cast<std::int64_t>(kMissing<double>);
    RowNumber row = kNoRow;
  };
  struct State {
    End first;
    End last;
  };

  State operator()(RowRun& run) const {
    const std::span rows = run.rows();
    const auto has_value = [this](RowNumber row) { return is_present(column->real_at(row)); };
    const auto first = std::ranges::find_if(rows, has_value);
    if (first == rows.end()) return {};
    const RowNumber last = *std::ranges::find_if(rows.rbegin(), rows.rend(), has_value);
    return {{bits_at(column->bytes(), *first), *first}, {bits_at(column->bytes(), last), last}};
  }
  auto adder(StateOfEach<State> states, RowRun& /*run*/) const {
    return [states, cells = column->bytes()](std::size_t place, RowNumber row) {
      State& state = states(place);
      const End end{bits_at(cells, row), row};
      state.last = end;
      if (state.first.row == kNoRow) [[unlikely]] {
        state.first = end;
      }
    };
  }
  static void merge(State& state, const State& other) {
    if (other.first.row < state.first.row) state.first = other.first;
    if (other.last.row + 1 > state.last.row + 1) state.last = other.last;  // no row wraps to 0
  }
  template <bool kLast>
  static Cell value(const State& state) {
    const End& end = kLast ? state.last : state.first;
    return Cell(MaybeInteger{.value = end.bits, .present = end.row != kNoRow});
  }
  bool operator==(const OrderedEnds&) const = default;

  const ValueColumn* column;
};

/// Skips the rows in which the value or the weight is missing.
struct WeightedMean {
  /// The wide sums hold any product of two doubles, but are slow. They take only what the others
  /// could lose.
  struct State {
    RealPair sum_and_weight{};
    long double wide_sum = 0;
    long double wide_weight = 0;
  };

  State operator()(RowRun& run) const {
    const std::span<const double> values = run.reals(*column);
    const std::span<const double> all_weights = run.reals(*weights);
    std::array<double, RowRun::kLongest> products;
    std::array<double, RowRun::kLongest> counted;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double weight = all_weights[row];
      const double product = values[row] * weight;
      products[row] = product;
      counted[row] = is_present(product) ? weight : 0;
    }
    const double sum = folds->sum({products.data(), values.size()});
    const double weight = folds->sum({counted.data(), values.size()});
    // Beside a larger sum, products that underflowed make no difference.
    if (is_moderate(sum) && is_moderate(weight)) return {RealPair{sum, weight}};
    State state;
    for (std::size_t row = 0; row < values.size(); ++row) {
      add(state, values[row], all_weights[row], is_moderate(all_weights[row]));
    }
    return state;
  }
  auto adder(StateOfEach<State> states, RowRun& run) const {
    const double* const values = run.reals(*column).data();
    return
        [states, values, all = run.reals(*weights).data()](std::size_t place, RowNumber /*row*/) {
          add(states(place), values[place], all[place], is_moderate(all[place]));
        };
  }
  static void add(State& state, double value, double weight, bool is_weight_moderate) {
    const double product = value * weight;
    if (is_moderate(product) && is_weight_moderate) [[likely]] {
      state.sum_and_weight += RealPair{product, weight};
    } else if (weight != 0 && is_present(product)) {
      state.wide_sum += static_cast<long double>(value) * weight;
      state.wide_weight += weight;
    }
  }
  /// From 2^-900 to 2^900 in size: it has all its digits, and no sum of such overflows.
  static bool is_moderate(double number) {
    constexpr std::uint64_t kUnit = std::uint64_t{1} << 53;  // of the exponent, without the sign
    return 2 * std::bit_cast<std::uint64_t>(number) - (1023 - 900) * kUnit < 1800 * kUnit;
  }
  static void merge(State& state, const State& other) {
    state.sum_and_weight += other.sum_and_weight;
    if (other.wide_sum == 0 && other.wide_weight == 0) return;
    state.wide_sum += other.wide_sum;
    state.wide_weight += other.wide_weight;
  }
  static Cell mean(const State& state) {
    const auto quotient = [](auto sum, auto weight) {
      return Cell(weight != 0 ? static_cast<double>(sum / weight) : kMissing<double>);
    };
    const RealPair narrow = state.sum_and_weight;
    if (state.wide_sum == 0 && state.wide_weight == 0) return quotient(narrow[0], narrow[1]);
    return quotient(state.wide_sum + narrow[0], state.wide_weight + narrow[1]);
  }
  bool operator==(const WeightedMean&) const = default;

  const ValueColumn* column;
  const ValueColumn* weights;
  const VectorFolds* folds = &vector_folds();
};

/// Of real values by integers that are all present, which need no array and no check.
struct WholeWeightedMean : WeightedMean {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a fold is called by its own type
  auto adder(StateOfEach<State> states, RowRun& /*run*/) const {
    return [states, values = column->reals.data(), all = weights->integers.data()](
               std::size_t place, RowNumber row) {
      add(states(place), values[row], static_cast<double>(all[row]), true);
    };
  }
};

template <class Fold>
const typename Fold::State& state_at(const std::byte* bytes) noexcept {
  return *reinterpret_cast<const typename Fold::State*>(bytes);
}

std::int64_t rows_at(const std::byte* summary) noexcept { return bits_at(summary, 0); }

std::byte* bytes_of(SummaryBlock* summary) noexcept {
  return reinterpret_cast<std::byte*>(summary);
}
const std::byte* bytes_of(const SummaryBlock* summary) noexcept {
  return reinterpret_cast<const std::byte*>(summary);
}

}  // namespace

class Summariser::Part {
 public:
  explicit Part(std::size_t offset) : offset(offset) {}
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  virtual void add(std::byte* summary, RowRun& run) const = 0;
  [[nodiscard]] virtual const ValueColumn& column() const = 0;
  [[nodiscard]] virtual Sweep sweep_alone() const = 0;
  virtual void merge(std::byte* summary, const std::byte* other) const = 0;

  const std::size_t offset;
};

namespace {

template <class... Parts>
Summariser::Sweep sweep_of(const ValueColumn& column, const Parts*... parts) {
  return [&column, parts...](SummaryBlock* const* summaries, RowRun& run) {
    run.for_each_present(column, [... add = parts->adder(summaries, run)](
                                     std::size_t place, RowNumber row) { (add(place, row), ...); });
  };
}

template <class Fold>
class FoldPart final : public Summariser::Part {
  using State = typename Fold::State;

 public:
  FoldPart(std::size_t offset, const Fold& fold) : Part(offset), fold(fold) {}

  void add(std::byte* summary, RowRun& run) const override {
    Fold::merge(*reinterpret_cast<State*>(summary + offset), fold(run));
  }
  [[nodiscard]] const ValueColumn& column() const override { return *fold.column; }
  [[nodiscard]] Summariser::Sweep sweep_alone() const override { return sweep_of(column(), this); }
  auto adder(SummaryBlock* const* summaries, RowRun& run) const {
    return fold.adder(StateOfEach<State>{summaries, offset}, run);
  }
  void merge(std::byte* summary, const std::byte* other) const override {
    Fold::merge(*reinterpret_cast<State*>(summary + offset), state_at<Fold>(other + offset));
  }

  const Fold fold;
};

using PartList = std::vector<const Summariser::Part*>;

/// Takes from `left` a part of each of these folds of `column`, where there is one, and gives one
/// loop for them all. That takes two thirds of the time of a loop for each.
template <class Fold = void, class... Later, class... Taken>
Summariser::Sweep joint_sweep(const ValueColumn& column, PartList& left, const Taken*... taken) {
  if constexpr (std::is_void_v<Fold>) {
    if constexpr (sizeof...(taken) != 0) return sweep_of(column, taken...);
    return nullptr;
  } else {
    for (const Summariser::Part* const part : left) {
      const auto* const wanted = dynamic_cast<const FoldPart<Fold>*>(part);
      if (wanted == nullptr || &part->column() != &column) continue;
      std::erase(left, wanted);
      return joint_sweep<Later...>(column, left, taken..., wanted);
    }
    return joint_sweep<Later...>(column, left, taken...);
  }
}

}  // namespace

template <auto kFinish, class Fold>
Summariser::Reading Summariser::reading_of(const Fold& fold, ValueKind kind) {
  using State = typename Fold::State;
  const auto read = [](const std::byte* state) { return kFinish(state_at<Fold>(state)); };
  for (const auto& part : parts_) {
    const auto* alike = dynamic_cast<const FoldPart<Fold>*>(part.get());
    if (alike != nullptr && alike->fold == fold) return {part->offset, read, kind};
  }
  const std::size_t offset = (bytes_ + alignof(State) - 1) / alignof(State) * alignof(State);
  bytes_ = offset + sizeof(State);
  of_no_rows_.resize((bytes_ + sizeof(SummaryBlock) - 1) / sizeof(SummaryBlock));
  std::construct_at(reinterpret_cast<State*>(bytes_of(of_no_rows_.data()) + offset));
  parts_.push_back(std::make_unique<FoldPart<Fold>>(offset, fold));
  return {offset, read, kind};
}

template <bool kLast>
Summariser::Reading Summariser::plan_end(const ValueColumn& column) {
  if (in_order_) return reading_of<OrderedEnds::value<kLast>>(OrderedEnds{&column}, column.kind());
  return reading_of<Earliest::value>(RankedEnd<kLast>{&column, table_.times.data()}, column.kind());
}

template <class Value>
Summariser::Reading Summariser::plan(const Statistic& statistic) {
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
  using Summed = std::conditional_t<Real<Value>, Sum<double>, IntegerSum>;
  if (name == "sum") return reading_of<Summed::sum>(ColumnAggregate<Summed>{column}, own);
  if constexpr (Real<Value>) {
    const ColumnAggregate<RealExtremes> extremes{column};
    if (name == "min") return reading_of<RealExtremes::min>(extremes, own);
    if (name == "max") return reading_of<RealExtremes::max>(extremes, own);
  } else {
    using Min = Extreme<Value, false>;
    using Max = Extreme<Value, true>;
    if (name == "min") return reading_of<Min::best>(ColumnAggregate<Min>{column}, own);
    if (name == "max") return reading_of<Max::best>(ColumnAggregate<Max>{column}, own);
  }
  if (name == "first") return plan_end<false>(*column);
  if (name == "last") return plan_end<true>(*column);
  if (name == "weighted_mean") {
    const WeightedMean weighted{column, &table_.values.at(statistic.weights)};
    if (Real<Value> && weighted.weights->kind() == ValueKind::integer &&
        weighted.weights->present.empty()) {
      return reading_of<WeightedMean::mean>(WholeWeightedMean{weighted}, kReal);
    }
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
  for (const Statistic& statistic : statistics) {
    const bool is_real = table.values.at(statistic.column).kind() == ValueKind::real;
    readings_.push_back(is_real ? plan<double>(statistic) : plan<MaybeInteger>(statistic));
  }
  PartList left;
  for (const auto& part : parts_) left.push_back(part.get());
  for (const ValueColumn& column : table.values) {
    // Each further fold here would double the loops to compile.
    Sweep joint = joint_sweep<OrderedEnds, ColumnAggregate<RealExtremes>,
                              ColumnAggregate<Total<double>>, WholeWeightedMean>(column, left);
    if (joint) sweeps_.push_back(std::move(joint));
    for (const Part* const part : left) {
      if (&part->column() == &column) sweeps_.push_back(part->sweep_alone());
    }
  }
}

Summariser::~Summariser() = default;

void Summariser::add(SummaryBlock* summary, std::span<const RowNumber> rows, bool rise) const {
  for (std::size_t first = 0; first < rows.size(); first += RowRun::kLongest) {
    RowRun run(rows.subspan(first, std::min(RowRun::kLongest, rows.size() - first)), rise);
    for (const auto& part : parts_) part->add(bytes_of(summary), run);
  }
}

void Summariser::add_each(SummaryBlock* const* summaries, std::span<const RowNumber> rows) const {
  for (std::size_t first = 0; first < rows.size(); first += RowRun::kLongest) {
    RowRun run(rows.subspan(first, std::min(RowRun::kLongest, rows.size() - first)), true);
    for (const Sweep& sweep : sweeps_) sweep(summaries + first, run);
  }
}

void Summariser::merge_parts(SummaryBlock* summary, const SummaryBlock* other) const {
  rows_in(summary) += rows_at(bytes_of(other));
  for (const auto& part : parts_) part->merge(bytes_of(summary), bytes_of(other));
}

Cells Summariser::finish(std::span<const SummaryBlock> summary) const {
  const std::byte* const states = bytes_of(summary.empty() ? of_no_rows_.data() : summary.data());
  Cells cells(readings_.size());
  std::ranges::transform(readings_, cells.begin(), [states](const Reading& reading) {
    return reading.read(states + reading.offset);
  });
  cells.front().set_rows(rows_at(states));
  return cells;
}

std::vector<ValueKind> Summariser::kinds() const {
  std::vector<ValueKind> kinds(readings_.size());
  std::ranges::transform(readings_, kinds.begin(), &Reading::kind);
  return kinds;
}

}  // namespace headrace::detail
