#include "column_windows.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "column_folds.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kRowsInRange = std::size_t{1} << 17;

/// Ranges overlap by a window, whose rows are read twice.
constexpr std::size_t kFewestLengthsInRange = 8;

class Ranges {
 public:
  Ranges(const ColumnQuery& query, const ColumnResults& results)
      : query_(query),
        results_(results),
        fold_(column_fold_named(query.aggregate)),
        windows_(query.windows()),
        in_range_(std::max(kRowsInRange / query.length, kFewestLengthsInRange) *
                  (query.length / query.slide)) {}

  [[nodiscard]] std::size_t count() const noexcept {
    return (windows_ + in_range_ - 1) / in_range_;
  }

  void compute(std::size_t range, const Poll& poll) const {
    const std::size_t first = range * in_range_;
    const std::size_t count = std::min(in_range_, windows_ - first);
    const auto rows =
        query_.values.subspan(first * query_.slide, (count - 1) * query_.slide + query_.length);
    fold_({rows, query_.length, query_.slide, poll}, {results_.values + first, count});
    if (results_.starts != nullptr) write_bounds(first, count);
  }

 private:
  void write_bounds(std::size_t first, std::size_t count) const {
    const auto length = static_cast<Position>(query_.length);
    const auto slide = static_cast<Position>(query_.slide);
    const auto count_from = [=](Position* to, Position next) {
      for (std::size_t window = 0; window < count; ++window, next += slide) to[window] = next;
    };
    count_from(results_.starts + first, static_cast<Position>(first) * slide);
    count_from(results_.ends + first, static_cast<Position>(first) * slide + length);
    std::fill_n(results_.rows + first, count, length);
  }

  const ColumnQuery& query_;
  const ColumnResults results_;
  const ColumnFold fold_;
  const std::size_t windows_;
  const std::size_t in_range_;
};

}  // namespace

std::size_t ColumnQuery::windows() const {
  WindowSpec{.length = static_cast<Position>(length), .slide = static_cast<Position>(slide)}
      .check();
  if (length % slide != 0) throw std::invalid_argument("the slide does not divide the length");
  return values.size() < length ? 0 : (values.size() - length) / slide + 1;
}

void compute_column_windows(const ColumnQuery& query, const ColumnResults& results,
                            const Poll& poll) {
  const Ranges ranges(query, results);
  share_work(ranges.count(), query.threads, std::bind_front(&Ranges::compute, &ranges), poll);
}

}  // namespace headrace::detail
