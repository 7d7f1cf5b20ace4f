#include "trial/window_trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>
#include <vector>

#include "headrace/pattern/window_plan.hpp"
#include "trial/graph_driver.hpp"
#include "trial/timed_run.hpp"

namespace headrace::detail {
namespace {

// Checking a sample reads all the rows of its window.
constexpr double kRowsToCheck = 1e6;
constexpr double kFewestSamples = 3;
constexpr double kMostSamples = 1024;

constexpr double kMostTuplesToFill = 2e9;
constexpr double kLongestPeriod = 1 << 16;

Lap checked(const Lap& lap, const WindowSpec& window, const Pace& pace) {
  lap.check();
  if (lap.times.empty() && (window.axis == Axis::time || pace.speedup)) {
    throw std::invalid_argument(
        "time windows and rate=replay need the input's times; set input.time");
  }
  return lap;
}

/// The longest time from one row of a key to its next, as the lap repeats.
Position longest_pause(const Lap& lap, Position lateness) {
  std::vector<std::vector<Position>> times_of_key(lap.key_count);
  Position latest = kBeforeAll;
  for (std::size_t row = 0; row < lap.rows(); ++row) {
    if (lap.key_of(row) == kFilteredOut) continue;
    const Position time = lap.times[row];
    latest = std::max(latest, time);
    if (latest - time <= lateness) times_of_key[lap.key_of(row)].push_back(time);
  }
  Position longest = 0;
  for (std::vector<Position>& times : times_of_key) {
    if (times.empty()) continue;
    std::ranges::sort(times);
    Position previous = times.back() - lap.time_shift;
    for (const Position time : times) {
      longest = std::max(longest, time - std::exchange(previous, time));
    }
  }
  return longest;
}

void require_a_session_to_end(const Lap& lap, const WindowSpec& sessions) {
  const Position pause = longest_pause(lap, sessions.lateness);
  if (pause >= sessions.length) return;
  std::ostringstream text;
  text << "no session would ever end, since no key of the input pauses for more than "
       << static_cast<double>(pause) * lap.nanos_per_tick / kSecond
       << "s; give a window.gap below that";
  throw std::invalid_argument(text.str());
}

WindowPlan unstarted_plan(Query query, const Settings& settings) {
  query.sink_copies = [](std::size_t /*copy*/) { return nullptr; };
  return {query, settings.pattern(), settings.run()};
}

}  // namespace

Plan plan_window_trial(const Query& query, const Settings& settings) {
  [[maybe_unused]] const Schedule checked(settings);
  return unstarted_plan(query, settings).plan();
}

WindowTrial::WindowTrial(WindowWork work, const Settings& settings)
    : work_(std::move(work)),
      settings_(settings),
      schedule_(settings),
      sources_(checked(work_.lap, window(), schedule_.pace), work_.query.sources,
               work_.splits_by_key || window().axis == Axis::rows, window()),
      kept_rows_(static_cast<double>(work_.lap.rows()) -
                 static_cast<double>(std::ranges::count(work_.lap.keys, kFilteredOut))) {
  WindowSpec& spec = work_.query.window;
  const auto sends_in_vain = [](const Lap& lap) {
    return !lap.keys.empty() &&
           std::ranges::all_of(lap.keys, [](KeyId key) { return key == kFilteredOut; });
  };
  // Such a source would hold the watermark back for ever.
  if (sends_in_vain(work_.lap) || (spec.axis == Axis::time && !schedule_.reads_once() &&
                                   std::ranges::any_of(sources_.parts(), sends_in_vain))) {
    throw std::invalid_argument(
        "the workload's filter drops every row of a source; check the input, or use fewer sources");
  }
  if (spec.axis != Axis::time || schedule_.reads_once()) return;
  if (spec.sessions) require_a_session_to_end(work_.lap, spec);
  earliest_ = std::ranges::min(work_.lap.times);
  spec.origin = earliest_ + Divisor(spec.slide).remainder(spec.origin - earliest_);
  spec.from_origin = true;
}

/// How many of the lap's rows, of all keys, it takes to advance each key by `length`.
double WindowTrial::rows_per(Position length) const {
  const Lap& lap = work_.lap;
  const auto rows = static_cast<double>(lap.rows());
  if (window().axis == Axis::time)
    return rows * static_cast<double>(length) / static_cast<double>(lap.time_shift);
  return static_cast<double>(length) * lap.key_count * rows / std::max(kept_rows_, 1.0);
}

std::size_t WindowTrial::affordable_samples() const {
  // A session that ends is no longer than a lap.
  const Position length = window().sessions ? work_.lap.time_shift : window().length;
  const double rows_in_window = rows_per(length) / work_.lap.key_count;
  return static_cast<std::size_t>(
      std::clamp(kRowsToCheck / rows_in_window, kFewestSamples, kMostSamples));
}

Position WindowTrial::time_to_fill() const {
  const WindowSpec& spec = window();
  const Position until_first_window = spec.origin - earliest_;
  if (spec.slide > spec.length) return until_first_window + spec.lateness;
  // Stopping half-way to the second window's end gives a short trial its fair share of windows.
  return until_first_window + spec.length + spec.lateness + spec.slide / 2;
}

Report WindowTrial::run(const TakerFactory& make_taker) {
  if (work_.peer) return run_on(work_.peer, make_taker());
  std::optional<WindowPlan> plan;
  const auto start = [&](const Terminals& terminals) {
    Query query = work_.query;
    query.source = terminals.source;
    query.sink_copies = [sink = terminals.sink, &make_taker](std::size_t copy) {
      return sink(copy, make_taker());
    };
    query.late_rows = terminals.late_rows;
    return plan.emplace(std::move(query), settings_.pattern(), terminals.run).start();
  };
  const auto engine = [&](const WindowInput& input) {
    const TimedGraph graph{.sources = input.sources,
                           .window = input.window,
                           .sinks = unstarted_plan(work_.query, settings_).sinks(),
                           .stamps_all = work_.slow_kernel,
                           .start = start};
    return std::make_unique<GraphDriver>(graph, settings_);
  };
  return run_on(engine, {});
}

Report WindowTrial::run_on(const DriverFactory& make_driver, const ResultTaker& take_results) {
  const bool fills_by_time = window().axis == Axis::time && !schedule_.reads_once();
  const WindowInput input{
      .sources = sources_.parts(),
      .window = window(),
      .schedule = schedule_,
      .tuples_to_fill = fills_by_time ? std::min(rows_per(time_to_fill()), kMostTuplesToFill) : 0,
      .tuples_per_slide = fills_by_time ? rows_per(window().slide) : 0,
      .take_results = take_results};
  const std::unique_ptr<Driver> driver = make_driver(input);
  if (fills_by_time) {
    driver->send_count(static_cast<std::uint64_t>(input.tuples_to_fill), {});
  } else if (!schedule_.reads_once()) {
    driver->fill_count_windows();
  }
  TimedRun timed =
      run_schedule(*driver, schedule_, {.cycle = tuples_between_results(), .period = period()});
  reference_.emplace(sources_.parts(), driver->stop(), window());
  late_rows_ = driver->late_rows();
  flaw_ = timed.phase.sink.results == 0 ? advice_on_no_results(timed.phase) : timed.flaw;
  return std::move(timed.report);
}

/// Keys end their count windows in turn, and their time windows all at once.
double WindowTrial::tuples_between_results() const {
  return rows_per(window().slide) / (window().axis == Axis::rows ? work_.lap.key_count : 1);
}

/// Whole laps that end all windows where they began, if those are few; else the same windows' ends.
double WindowTrial::period() const {
  const Lap& lap = work_.lap;
  if (static_cast<double>(lap.rows()) > kLongestPeriod) return tuples_between_results();
  Position step = window().axis == Axis::time ? lap.time_shift : 0;
  if (window().axis == Axis::rows) {
    for (const auto& rows : lap.rows_by_key()) step = std::gcd(step, std::ssize(rows));
  }
  const Position laps = window().slide / std::gcd(step, window().slide);
  const double tuples = static_cast<double>(laps) * static_cast<double>(lap.rows());
  return tuples <= kLongestPeriod ? tuples : tuples_between_results();
}

/// Enough wherever in the input they begin, however unevenly its rows lie in time.
double WindowTrial::tuples_that_end_a_window() const {
  const WindowSpec& spec = window();
  // Many keys end their windows at random, so twenty mean gaps miss all of them once in 10^8 times.
  if (spec.axis == Axis::rows) {
    return std::min(2 * rows_per(spec.slide), 20 * tuples_between_results());
  }
  const Lap& lap = work_.lap;
  const Position span = spec.sessions ? lap.time_shift : 2 * spec.slide;
  const auto rows = static_cast<double>(lap.rows());
  if (span >= lap.time_shift) return rows_per(span) + rows;
  std::vector<Position> times(lap.times.begin(), lap.times.end());
  std::ranges::sort(times);
  const auto time_at = [&](std::size_t row) {
    return row < times.size() ? times[row] : times[row - times.size()] + lap.time_shift;
  };
  std::size_t most = 0;
  for (std::size_t first = 0, end = 0; first < times.size(); ++first) {
    while (time_at(end) - times[first] < span) ++end;
    most = std::max(most, end - first);
  }
  return static_cast<double>(most + 1);
}

std::string WindowTrial::advice_on_no_results(const Phase& phase) const {
  std::ostringstream advice;
  advice.precision(4);
  advice << "no window was complete before the trial ended, so nothing could be checked; ";
  if (schedule_.reads_once()) {
    advice << "the input is too short for one, so shorten the window, or set duration to send it "
              "in laps";
    return advice.str();
  }
  const double tuples =
      std::max(tuples_that_end_a_window(), 2 * static_cast<double>(phase.tuples_sent()));
  // An unpaced trial may be slower next time.
  const double rate = phase.pace.rate.value_or(
      static_cast<double>(std::max<std::uint64_t>(phase.tuples_sent(), 1)) /
      to_seconds(2 * phase.reading.wall));
  advice << "run at least " << static_cast<std::uint64_t>(std::min(std::ceil(tuples), 1e18))
         << " tuples, which is about duration=" << tuples / rate << "s here, or shorten "
         << (window().sessions ? "the gap" : "the window and its slide");
  return advice.str();
}

std::string WindowTrial::check_windows(const WindowTally& actual) const {
  WindowTally expected(settings_.seed());
  reference().add_windows_to(expected);
  if (late_rows_ == reference().late_rows()) return actual.difference_from(expected);
  return "wrong result: " + std::to_string(late_rows_) +
         " rows were dropped as late, but the reference drops " +
         std::to_string(reference().late_rows());
}

}  // namespace headrace::detail
