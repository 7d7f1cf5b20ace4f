#include "column_windows.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "column_folds.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kRowsInRange = std::size_t{1} << 17;

/// Ranges overlap by a window, whose rows are read twice.
constexpr std::size_t kFewestLengthsInRange = 8;

/// Ends a helper's work once another thread has failed.
struct Stopped : std::exception {};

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

  void compute(const Poll& poll) {
    for (std::size_t first = 0; (first = next_.fetch_add(in_range_)) < windows_;) {
      const std::size_t count = std::min(in_range_, windows_ - first);
      const auto rows =
          query_.values.subspan(first * query_.slide, (count - 1) * query_.slide + query_.length);
      fold_({rows, query_.length, query_.slide, poll}, {results_.values + first, count});
      if (results_.starts != nullptr) write_bounds(first, count);
      poll();
    }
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
  std::atomic<std::size_t> next_{0};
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
  Ranges ranges(query, results);
  std::atomic<bool> stopped{false};
  const auto help = [&] {
    ranges.compute([&] {
      if (stopped) throw Stopped();
    });
  };
  std::vector<std::future<void>> helpers;  // each waits for its thread when it is destroyed
  try {
    while (helpers.size() + 1 < std::min(query.threads, ranges.count())) {
      helpers.push_back(std::async(std::launch::async, help));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
  try {
    Nanos next_poll = now() + kPollInterval;
    ranges.compute([&] {
      if (now() < next_poll) return;
      poll();
      next_poll = now() + kPollInterval;
    });
    for (std::future<void>& helper : helpers) {
      const std::chrono::nanoseconds interval(kPollInterval);
      while (helper.wait_for(interval) != std::future_status::ready) poll();
      helper.get();
    }
  } catch (...) {
    stopped = true;
    throw;
  }
}

}  // namespace headrace::detail
