#include "summariser.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "summary_folds.hpp"

namespace headrace::detail {
namespace {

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
