#include <bit>
#include <memory>
#include <vector>

#include "builtin_table.hpp"

namespace headrace::detail {
namespace {

/// Notes each value's position and its place in the input, or their opposites to find the last.
template <class Value>
class Ranker final : public Node {
 public:
  explicit Ranker(bool reverses) : flip_(reverses ? -1 : 0) {}

  void process(const Batch& batch) override {
    const auto values = batch.tuples_as<Value>();
    if (ranked_.size() < values.size()) ranked_.resize(values.size());
    const Position* const times = batch.positions;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const Ranked ranked{.bits = std::bit_cast<std::int64_t>(number_of(values[row])),
                          .time = (times != nullptr ? times[row] : 0) ^ flip_,
                          .row = (rows_seen_ + static_cast<std::int64_t>(row)) ^ flip_};
      ranked_[row] = is_present(values[row]) ? ranked : Ranked{};
    }
    rows_seen_ += batch.size;
    Batch result = batch;
    result.set_tuples(ranked_.data(), values.size());
    out().send(result);
  }

 private:
  const std::int64_t flip_;
  std::vector<Ranked> ranked_;
  std::int64_t rows_seen_ = 0;
};

}  // namespace

void use_ranks(Query& query, ValueKind values, bool last, Evaluation evaluation) {
  if (query.window.axis == Axis::time) {
    use_aggregate<Axis::time, Earliest, Earliest::value>(query, evaluation);
  } else {
    use_aggregate<Axis::rows, Earliest, Earliest::value>(query, evaluation);
  }
  rank_rows(query, values, last);
}

void rank_rows(Query& query, ValueKind values, bool reversed) {
  const auto make_ranker = [values, reversed]() -> NodePtr {
    if (values == ValueKind::real) return std::make_unique<Ranker<double>>(reversed);
    return std::make_unique<Ranker<MaybeInteger>>(reversed);
  };
  if (query.window.axis == Axis::time) {
    query.labeller = make_ranker;
    return;
  }
  // A worker that gets only some of a key's rows gets their numbers too, so it can rank them
  // itself.
  for (OperatorFactory* factory : {&query.function.single, &query.function.first}) {
    *factory = [make_ranker, make = *factory](const WindowTask& task) {
      return combine(make_ranker(), make(task));
    };
  }
}

}  // namespace headrace::detail
