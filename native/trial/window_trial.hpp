#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>

#include "headrace/graph/plan.hpp"
#include "trial/audit.hpp"
#include "trial/driver.hpp"
#include "trial/lap.hpp"
#include "trial/reference.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"
#include "trial/timed_sink.hpp"

namespace headrace::detail {

/// A workload's side of a trial of a window query.
struct WindowWork {
  Query query;  ///< all but its source, its sink and its count of late rows
  Lap lap;

  /// Whether several sources split the rows by key even under time windows.
  bool splits_by_key = false;

  /// So slow that every tuple can get a latency stamp without that showing.
  bool slow_kernel = false;

  /// If set, another runtime does the work, and of the query only its windows and sources count.
  DriverFactory peer{};
};

/// Checks `settings` as a trial of `query` would, and returns its plan.
Plan plan_window_trial(const Query& query, const Settings& settings);

/// Runs a window query by the schedule in `settings`, and checks it against the reference.
class WindowTrial {
 public:
  WindowTrial(WindowWork work, const Settings& settings);

  /// How many results can be checked in a fraction of a second.
  [[nodiscard]] std::size_t affordable_samples() const;

  [[nodiscard]] const WindowSpec& window() const noexcept { return work_.query.window; }

  Report run(const TakerFactory& make_taker);

  // After `run`:

  /// How the run's windows or late rows differ from the reference's; empty if they do not.
  [[nodiscard]] std::string check_windows(const WindowTally& actual) const;
  [[nodiscard]] const Reference& reference() const { return *reference_; }

  /// Why the run's figures mean nothing, although it may have no wrong result; empty if they do.
  [[nodiscard]] const std::string& flaw() const noexcept { return flaw_; }

 private:
  Report run_on(const DriverFactory& make_driver, const ResultTaker& take_results);
  [[nodiscard]] double rows_per(Position length) const;
  [[nodiscard]] double tuples_between_results() const;
  [[nodiscard]] double period() const;
  [[nodiscard]] double tuples_that_end_a_window() const;
  [[nodiscard]] Position time_to_fill() const;
  [[nodiscard]] std::string advice_on_no_results(const Phase& phase) const;

  WindowWork work_;
  const Settings& settings_;
  Schedule schedule_;
  SplitLap sources_;
  double kept_rows_;  // of the lap, by the workload's filter
  Position earliest_ = 0;
  std::optional<Reference> reference_;
  std::uint64_t late_rows_ = 0;
  std::string flaw_;
};

/// What a workload knows of its results.
template <class Tuple, class Result>
struct ResultCheck {
  /// How `result` differs from the right one for the window of `tuples`; empty if it does not.
  std::function<std::string(std::span<const Tuple> tuples, const Result& result)> fault;

  /// The number that stands for a result in `output.path`.
  std::function<double(const Result&)> number{};

  /// In its place, for a result that has several: appends them.
  std::function<void(const Result&, std::vector<double>&)> add_numbers{};
};

/// `key_of` turns the id of a result's key into the lap's key.
template <class Tuple, class Result, class KeyOf>
Report run_and_check(WindowWork work, const Settings& settings,
                     const ResultCheck<Tuple, Result>& check, KeyOf key_of) {
  WindowTrial trial(std::move(work), settings);
  const auto start_of = [&]([[maybe_unused]] const Result& result, [[maybe_unused]] Position last) {
    if constexpr (kIsSession<Result>) {
      return result.start;
    } else {
      return last + 1 - trial.window().length;
    }
  };
  struct alignas(kFalseSharingRange) Taken : Audit<Result> {
    using Audit<Result>::Audit;
    KeptResults kept;
  };
  PerSink<Taken> sinks;
  const bool keeps = settings.get("keep_results", false);
  const std::uint64_t seed = settings.seed();
  Report report = trial.run([&]() -> ResultTaker {
    return [&, &taken = sinks.add(seed, trial.affordable_samples())](const Batch& batch) {
      taken.add(batch, key_of);
      for (std::size_t row = 0; keeps && row < batch.size; ++row) {
        const Result& result = batch.tuples_as<Result>()[row];
        KeptResults& kept = taken.kept;
        kept.keys.push_back(key_of(batch.keys[row]));
        kept.starts.push_back(start_of(result, batch.positions[row]));
        kept.ends.push_back(batch.positions[row] + 1);
        check.add_numbers ? check.add_numbers(result, kept.values)
                          : kept.values.push_back(check.number(result));
      }
    };
  });
  Taken& audit = sinks.all().front();
  for (const Taken& other : sinks.all() | std::views::drop(1)) {
    audit.merge(other);
    audit.kept.append(other.kept);
  }
  if (keeps) report.results = std::move(audit.kept);

  std::string failure = trial.check_windows(audit.tally());
  for (const auto& sample : audit.samples()) {
    if (!failure.empty()) break;
    const Position start = start_of(sample.result, sample.last);
    const std::vector<std::byte> bytes = trial.reference().window(sample.key, start, sample.last);
    const std::string fault =
        check.fault({reinterpret_cast<const Tuple*>(bytes.data()), bytes.size() / sizeof(Tuple)},
                    sample.result);
    if (fault.empty()) continue;
    failure = "wrong result: in the window of key " + std::to_string(sample.key) +
              " that starts at " + std::to_string(start) + ", " + fault;
  }
  report.set_verdict(failure.empty() ? trial.flaw() : failure);
  return report;
}

}  // namespace headrace::detail
