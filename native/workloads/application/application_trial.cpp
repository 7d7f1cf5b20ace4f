#include "application/application_trial.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "application/application_check.hpp"
#include "application/built_application.hpp"
#include "application/kept_table.hpp"
#include "trial/graph_driver.hpp"
#include "trial/timed_run.hpp"

namespace headrace::detail {
namespace {

// Without check.budget, the sequential run may take this long, or so many times the timed part.
constexpr Nanos kLeastCheckBudget = 5 * kSecond;
constexpr Nanos kCheckBudgetFactor = 3;

Nanos check_budget_for(const Settings& settings, Nanos timed) {
  return settings.time("check.budget")
      .value_or(std::max(kLeastCheckBudget, kCheckBudgetFactor * timed));
}

GraphSettings graph_settings_of(const Settings& settings) {
  // A trial's sources keep to their schedule.
  return {.pattern = settings.pattern(), .run = settings.run(), .aligns_sources = false};
}

/// A plan that is never started.
GraphPlan checked_plan(BuiltApplication& application, const Settings& settings) {
  if (Schedule(settings).pace.speedup && !application->times) {
    throw Unsupported("rate=replay follows the input's own times, and this source has none");
  }
  if (settings.get("application.saves", false) && application->saved.empty()) {
    throw std::invalid_argument("it names no table for input.save_to; call saves() in its file");
  }
  GraphPlan plan =
      application.plan(graph_settings_of(settings), {}, {.make = {}, .is_copied = true});
  const std::string pattern = settings.pattern().pattern;
  if (plan.windows().empty() && pattern != "seq" && pattern != "key_farm") {
    throw Unsupported(pattern + " spreads windows, and this graph has none; use seq or key_farm");
  }
  if (application.sources() > 1 && !application->dealing && !plan.unordered_stage().empty()) {
    throw Unsupported(
        "with several sources, the order of tuples at the stage " + plan.unordered_stage() +
        " is unspecified; use one, or call deals_by() or deals_in_turn() in its file");
  }
  return plan;
}

/// The order that several sources leave open is one for which the application has vouched.
std::string unordered_stage_of(const GraphPlan& plan, const Settings& settings) {
  if (settings.sources() == 1) return plan.unordered_stage();
  BuiltApplication with_one_source(settings, nullptr, 1);
  return with_one_source.plan({}, {}, {}).unordered_stage();
}

/// The batches that pass the ends of these windows yield all their results, so each gets a stamp.
WindowSpec first_time_windows(const GraphPlan& plan, const Lap& lap) {
  const auto& all = plan.windows();
  const bool follow_source =
      !lap.times.empty() && !all.empty() && all.front().axis == Axis::time && !all.front().sessions;
  return follow_source ? all.front() : WindowSpec{};
}

/// A result's time need not be a window's end, for which the timed sink would take it.
class WithoutTimes final : public Node {
 public:
  void process(const Batch& batch) override {
    Batch results = batch;
    results.positions = nullptr;
    out().send(results);
  }
};

std::vector<KeptColumn> saved_columns(const SavedTable& table, std::span<const Lap> shares,
                                      const Sent& sent) {
  KeptTable kept(table.columns);
  if (table.rows) {
    kept.add({.type = table.type,
              .tuples = table.rows->first.get(),
              .size = static_cast<std::uint32_t>(table.rows->count)});
    return kept.release();
  }
  for (std::size_t source = 0; source < shares.size(); ++source) {
    for (LoopedInput input(shares[source], {}, 0);
         input.position() < sent.tuples_of_source[source];) {
      const Batch& row = input.next(1);
      if (table.keeps(row.tuples)) kept.add(row);
    }
  }
  return kept.release();
}

class ApplicationTrial {
 public:
  ApplicationTrial(const Settings& settings, const Columns& columns)
      : settings_(settings),
        schedule_(settings),
        saves_(settings.get("application.saves", false)),
        application_(settings, &columns) {
    if (settings.get("keep_results", false)) kept_.emplace(application_->columns);
    if (sends_once()) schedule_.seeks_steady_state = false;
  }

  Report run(const DriverFactory& peer) {
    const GraphPlan plan = checked_plan(application_, settings_);
    has_windows_ = !plan.windows().empty();
    if (application_.sources() > 1 && plan.has_clock() && late_rows_of_a_lap(application_) != 0) {
      throw Unsupported(
          "some of its rows are late, and which ones would depend on how they are dealt to the "
          "sources; use one source, or allow more lateness");
    }
    const Sent sent = peer ? run_on(peer) : run_on_engine(plan);
    if (!milestones_.empty() && milestones_.back().tuples_of_source == sent.tuples_of_source)
      milestones_.pop_back();
    milestones_.push_back({sent.tuples_of_source, digest(), sent.ended});
    check(unordered_stage_of(plan, settings_));
    if (kept_) report_.tables[""] = kept_->release();
    for (const SavedTable& table : application_->saved) {
      if (saves_) report_.tables[table.name] = saved_columns(table, application_.shares(), sent);
    }
    return std::move(report_);
  }

 private:
  /// Then the input ends, so that the files hold all results of exactly those tuples.
  [[nodiscard]] bool sends_once() const noexcept {
    return schedule_.reads_once() || (schedule_.tuples && (saves_ || kept_));
  }

  [[nodiscard]] std::uint64_t tuples_to_send_once() const noexcept {
    return schedule_.tuples.value_or(application_.lap().rows());
  }

  [[nodiscard]] ResultTaker result_taker() {
    Digester& digester = digesters_.add(application_->columns, application_.tolerance());
    return [this, &digester](const Batch& results) {
      digester.add(results);
      if (!kept_) return;
      const std::scoped_lock lock(kept_mutex_);
      kept_->add(results);
    };
  }

  [[nodiscard]] Digest digest() {
    Digest all;
    for (const Digester& digester : digesters_.all()) all.merge(digester.digest());
    return all;
  }

  /// Each is over twice as far as the one before, so that they take next to no memory.
  [[nodiscard]] OnDrained milestone_taker() {
    return [this](std::vector<std::uint64_t> tuples_of_source) {
      Milestone next{std::move(tuples_of_source), {}};
      if (next.tuples() <= 2 * (milestones_.empty() ? 0 : milestones_.back().tuples())) return;
      next.digest = digest();
      milestones_.push_back(std::move(next));
    };
  }

  Sent run_on_engine(const GraphPlan& unstarted) {
    std::optional<GraphPlan> plan;
    const auto start = [&](const Terminals& terminals) {
      GraphSettings how = graph_settings_of(settings_);
      how.run = terminals.run;
      how.late_rows = terminals.late_rows;
      const auto sink = [this, timed = terminals.sink](std::size_t copy) {
        return combine(std::make_unique<WithoutTimes>(), timed(copy, result_taker()));
      };
      return plan.emplace(application_.plan(std::move(how), terminals.source, {sink, true}))
          .start();
    };
    GraphDriver driver({.sources = application_.shares(),
                        .window = first_time_windows(unstarted, application_.lap()),
                        .sinks = unstarted.sinks(),
                        .state_grows = application_->state_grows,
                        .start = start,
                        .on_drained = milestone_taker()},
                       settings_);
    if (!sends_once()) return follow_schedule(driver);
    driver.warm_up(schedule_, {});
    driver.prepare_timing(schedule_, {});
    return stop_after(driver.send_rest_and_end(tuples_to_send_once(), schedule_.pace), driver);
  }

  Sent run_on(const DriverFactory& peer) {
    const ResultTaker take = result_taker();
    const WindowInput input{.sources = {&application_.lap(), 1},
                            .window = {},
                            .schedule = schedule_,
                            .tuples_to_fill = 0,
                            .tuples_per_slide = 0,
                            .take_results = take,
                            .on_drained = milestone_taker()};
    const std::unique_ptr<Driver> driver = peer(input);
    if (!sends_once()) return follow_schedule(*driver);
    return stop_after(driver->send_count(tuples_to_send_once(), schedule_.pace), *driver);
  }

  Sent follow_schedule(Driver& driver) {
    // So what a short trial sees of its input does not depend on how long the warm-up took.
    const auto period = static_cast<double>(schedule_.tuples ? application_.lap().rows() : 1);
    TimedRun timed = run_schedule(driver, schedule_, {.period = period});
    note(timed.phase, std::move(timed.report), std::move(timed.flaw));
    return driver.stop();
  }

  Sent stop_after(const Phase& timed, Driver& driver) {
    note(timed, driver.report(timed), "");
    return driver.stop();
  }

  void note(const Phase& timed, Report report, std::string flaw) {
    report_ = std::move(report);
    check_budget_ = check_budget_for(settings_, timed.reading.wall);
    flaw_ = std::move(flaw);
    if (timed.tuples_sent() == 0) {
      flaw_ = "no tuple was due before the trial ended; raise rate, duration or tuples";
    } else if (timed.sink.results == 0 && has_windows_ && !sends_once()) {
      flaw_ =
          "no result came out while the clock ran; raise duration or tuples, or shorten its "
          "windows";
    }
  }

  /// To give a reference is to say that the results do not depend on an unspecified order.
  void check(const std::string& unordered_stage) {
    const auto& reference = application_->reference;
    if (!reference && !unordered_stage.empty()) {
      report_.set_verdict(flaw_);
      report_.set("verified", false);
      report_.set("checked_against", "nothing, since the order of tuples at the stage " +
                                         unordered_stage + " is unspecified");
      return;
    }
    Agreement agreement = compare_with_sequential_run(application_, milestones_, check_budget_);
    if (reference && agreement.fault.empty()) {
      agreement.fault = compare_with_reference(
          application_, std::min<std::uint64_t>(reference->tuples, milestones_.back().tuples()));
    }
    report_.set_verdict(agreement.fault.empty() ? flaw_ : "wrong result: " + agreement.fault);
    report_.set("checked_against", std::string(reference ? "reference" : "sequential run"));
    report_.set("checked_tuples", agreement.tuples);
  }

  const Settings& settings_;
  Schedule schedule_;
  bool saves_;
  bool has_windows_ = false;
  BuiltApplication application_;
  std::optional<KeptTable> kept_;
  std::mutex kept_mutex_;
  std::vector<Milestone> milestones_;
  Report report_;
  std::string flaw_;
  Nanos check_budget_ = 0;
  PerSink<Digester> digesters_;
};

}  // namespace

Plan plan_application_trial(const Settings& settings) {
  BuiltApplication application(settings, nullptr);
  return checked_plan(application, settings).plan();
}

Report run_application_trial(const Settings& settings, const Columns& columns,
                             const DriverFactory& peer) {
  return ApplicationTrial(settings, columns).run(peer);
}

Effort effort_of_application(const Settings& settings) {
  constexpr double kUsualLap = 1 << 20;
  constexpr double kSecondsToBuild = 60;
  const Nanos budget = check_budget_for(settings, settings.time("duration").value_or(0));
  return {.tuples = kUsualLap, .set_up_s = kSecondsToBuild + (2 * to_seconds(budget))};
}

}  // namespace headrace::detail
