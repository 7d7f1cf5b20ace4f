#include "trial/graph_driver.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "trial/phase_report.hpp"
#include "trial/timed_source.hpp"
#include "trial/timetable.hpp"
#include "trial/turns.hpp"

namespace headrace::detail {
namespace {

constexpr double kFirstBurst = 16;
constexpr double kBurstGrowth = 4;

// Budgets are generous, so that it is usually the clock that ends a phase, in its first round.
// That matters most when paced, where a drain in the middle would add to latency.
constexpr double kFlatOutBudget = 1.1;
constexpr double kPacedBudget = 1.5;

constexpr double kLeastRehearsal = 256;
constexpr double kLongestRehearsal = 1 << 20;
constexpr double kSpareStaticBytes = 4 << 20;

std::size_t bytes_of_copies(const std::deque<LoopedInput>& inputs) {
  std::size_t bytes = 0;
  for (const LoopedInput& input : inputs) bytes += input.bytes_of_copies();
  return bytes;
}

std::deque<LoopedInput> inputs_of(const TimedGraph& graph, const Settings& settings) {
  std::size_t rows_to_span = 0;
  if (!Schedule(settings).reads_once()) {
    for (const Lap& lap : graph.sources) rows_to_span += lap.rows();
  }
  std::deque<LoopedInput> inputs;
  for (const Lap& lap : graph.sources) inputs.emplace_back(lap, graph.window, rows_to_span);
  require_spare_memory(static_cast<double>(bytes_of_copies(inputs)), free_bytes(settings),
                       "the inputs of so many sources", "use fewer");
  return inputs;
}

Nanos end_of_sending(const Phase& phase) {
  return std::ranges::max_element(phase.sources, {}, &SourceRecord::stopped)->stopped;
}

Nanos last_drain(const Phase& phase) { return phase.reading.last.time - end_of_sending(phase); }

/// Another round is not worth its drain if that would take most of the time that is left.
bool has_lasted(const Phase& flat_out, Nanos duration) {
  return duration - flat_out.reading.wall <= std::min(last_drain(flat_out), duration / 10);
}

double speed_of(const Phase& phase) {
  return static_cast<double>(phase.tuples_sent()) / static_cast<double>(phase.reading.wall);
}

/// Flat out, latency is time in full channels, and they are empty at the start of each turn.
/// Results may be so rare that no second half had one, and then any sample is better than none.
void keep_settled_latency(SinkRecord& sink, bool channels_filled) {
  if (!channels_filled) {
    sink = {.results = sink.results, .latency = {}, .transit = {}, .window_latency = {}};
  } else if (sink.latency[1].count() != 0) {
    sink.latency[0] = {};
    sink.transit = sink.latency[1];
  }
}

}  // namespace

GraphDriver::GraphDriver(const TimedGraph& graph, const Settings& settings)
    : sources_(graph.sources),
      sinks_(graph.sinks),
      on_drained_(graph.on_drained),
      run_(settings.run()),
      inputs_(inputs_of(graph, settings)),
      meters_(settings),
      memory_(settings),
      warm_up_(settings),
      turns_(std::make_unique<Turns>(settings, meters_)),
      runner_(graph.start(terminals(graph.stamps_all))) {
  meters_.place(runner_.reports().size() + graph.other_threads);
  meters_.add_to_baseline(bytes_of_copies(inputs_));
  meters_.watch([this] { return progress(); });
  warm_up_ = WarmUp(settings, graph.state_grows);  // Probing the machine is no part of its time.
  if (turns_->are_taken()) runner_.park_at_barriers();
}

GraphDriver::~GraphDriver() { meters_.watch({}); }

Terminals GraphDriver::terminals(bool stamps_all) {
  for (const Lap& lap : sources_) all_rows_ += lap.rows();
  run_.manager.held = true;
  run_.allocators = &memory_.allocators();
  Round& first = rounds_.front();
  const auto source = [this, &first, stamps_all](std::size_t index, std::size_t block) {
    return make_timed_source({index, inputs_[index], {sources_, index}, block, stamps_all}, first,
                             meters_);
  };
  const auto sink = [this, &first](std::size_t index, ResultTaker take) {
    return make_timed_sink(index, std::move(take), first, meters_);
  };
  return {.source = source, .sink = sink, .late_rows = &late_rows_, .run = run_};
}

void GraphDriver::run_round(Phase& phase, std::uint64_t budget, Round::Kind kind) {
  Round& round = rounds_.back();
  round.kind = kind;
  round.phase = &phase;
  round.budget = budget;
  round.next = &rounds_.emplace_back();
  runner_.resume([this, &round, &phase] {
    round.ordered.set();
    if (!phase.is_in_turns) return;
    if (phase.reading.wall > 0) phase.start = meters_.resume(phase.reading);
    std::call_once(phase.started, [&] { phase.start = meters_.start(); });
  });
  phase.stopped += meters_.await([&](Nanos deadline) {
    if (round.drained.wait_until(deadline)) return true;
    if (runner_.wait_until(0)) runner_.join();
    return false;
  });
  if (on_drained_) on_drained_(tuples_sent());
}

Phase& GraphDriver::add_phase() {
  Phase& phase = phases_.emplace_back();
  phase.sources.resize(sources_.size());
  phase.sinks.resize(sinks_);
  return phase;
}

Phase& GraphDriver::begin(const Pace& pace, std::optional<Nanos> duration, std::uint64_t tuples) {
  Phase& phase = add_phase();
  Phase& empty = add_phase();
  // An empty round makes every thread tell its time up to just now.
  run_round(empty, 0);
  phases_.pop_back();
  phase.pace = pace;
  phase.duration = duration;
  phase.tuples = tuples;
  phase.tuples_before = tuples_sent();
  if (pace.rate || pace.speedup) add_timetables(phase);
  current_ = &phase;
  phase.threads = runner_.reports();
  phase.late_rows = late_rows_;
  return phase;
}

void GraphDriver::add_timetables(Phase& phase) const {
  const Pace& pace = phase.pace;
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    const SourceShare share(sources_, source);
    if (share.rows == 0) continue;
    Timetable timetable{.input = inputs_[source],
                        .first_position = inputs_[source].position(),
                        .period = pace.rate ? kSecond / share.of_rate(*pace.rate) : 0,
                        .speedup = pace.speedup.value_or(1),
                        .offset = pace.speedup ? lead_of(source) / *pace.speedup : 0};
    timetable.end_after(phase.duration, share.of_count(phase.tuples));
    if (pace.arrivals) {
      timetable.scatter(*pace.arrivals,
                        static_cast<double>(source) / static_cast<double>(sources_.size()));
    }
    phase.timetables.emplace(source, timetable);
  }
}

/// All sources replay by one clock, which starts at the earliest of their next tuples.
double GraphDriver::lead_of(std::size_t source) const {
  const LoopedInput& input = inputs_[source];
  double lead = 0;
  for (std::size_t other = 0; other < sources_.size(); ++other) {
    if (sources_[other].rows() == 0) continue;
    lead = std::max(
        lead, input.arrival_after(input.position(), inputs_[other], inputs_[other].position()));
  }
  return lead;
}

const Phase& GraphDriver::end(Phase& phase) {
  phase.reading.cpus.stopped = phase.stopped;
  const std::vector<ThreadReport> latest = runner_.reports();
  for (std::size_t thread = 0; thread < phase.threads.size(); ++thread) {
    ThreadTotals& totals = phase.threads[thread].totals;
    totals = latest[thread].totals - totals;
  }
  for (const SinkRecord& sink : phase.sinks) phase.sink.merge(sink);
  phase.manager_events = runner_.manager_events();
  std::erase_if(phase.manager_events,
                [&](const ManagerEvent& event) { return event.time < phase.start; });
  phase.late_rows = late_rows_ - phase.late_rows;
  return phase;
}

void GraphDriver::fill_count_windows() {
  Phase& phase = add_phase();
  run_round(phase, 0, Round::Kind::fill_count_windows);
  filling_tuples_ = phase.tuples_sent();
  phases_.pop_back();
  sent_.filled = true;
}

const Phase& GraphDriver::send_count(std::uint64_t tuples, const Pace& pace) {
  Phase& phase = begin(pace, std::nullopt, tuples);
  run_round(phase, tuples);
  return end(phase);
}

const Phase& GraphDriver::send_one_lap_and_end(const Pace& pace) {
  return send_rest_and_end(all_rows_, pace);
}

const Phase& GraphDriver::send_rest_and_end(std::uint64_t tuples, const Pace& pace) {
  const std::uint64_t rest = tuples - tuples_sent();
  Phase& phase = begin(pace, std::nullopt, rest);
  run_round(phase, rest, Round::Kind::send_and_end);
  runner_.join();
  sent_.ended = true;
  return end(phase);
}

const Phase& GraphDriver::send_burst(double tuples) {
  const Phase& seen = send_count(static_cast<std::uint64_t>(std::max(tuples, 1.0)), {});
  const auto sent = static_cast<double>(seen.tuples_sent());
  capacity_ = speed_of(seen);
  if (seen.sink.results > 0) tuples_per_result_ = sent / static_cast<double>(seen.sink.results);
  return seen;
}

Nanos GraphDriver::expected_length(const Schedule& schedule) const {
  const double flat_out = static_cast<double>(schedule.tuples.value_or(0)) / capacity_;
  return schedule.duration.value_or(static_cast<Nanos>(std::min(flat_out, 1e18)));
}

double GraphDriver::tuples_to_spare() const {
  double within_range = 0;
  for (const Lap& lap : sources_) within_range += lap.tuples_within_range();
  return (within_range / 2) - static_cast<double>(tuples_sent());
}

const Phase* GraphDriver::calibrate(const Schedule& schedule) {
  const auto wave = static_cast<double>(meters_.busy_cores());
  for (double burst = kFirstBurst; burst <= tuples_to_spare();) {
    const Phase& seen = send_burst(burst);
    const auto results = static_cast<double>(seen.sink.results);
    const Nanos took = seen.reading.wall;
    const Nanos length = expected_length(schedule);
    const double share_of_round = to_seconds(took) / to_seconds(WarmUp::shortest_round(length));
    const bool is_short = share_of_round < 0.5;
    const bool kernel_was_seen = results >= wave || (results == 0 && took >= length / 4);
    if (!is_short && kernel_was_seen) return &seen;
    const double to_be_seen = results == 0 ? kBurstGrowth : wave / results;
    burst *= std::max({is_short ? std::min(kBurstGrowth, 0.7 / share_of_round) : 0.0,
                       kernel_was_seen ? 0.0 : to_be_seen, 1.5});
  }
  return nullptr;
}

void GraphDriver::add_warm_up_round(const Phase& round) {
  warm_up_.add_round(round.reading, round.tuples_sent());
  turns_->add_drain(last_drain(round), round.reading.wall);
}

void GraphDriver::reach_steady_state(const Schedule& schedule, double period) {
  const std::uint64_t before = tuples_sent();
  const auto affordable = [&] {
    return std::min(capacity_ * static_cast<double>(warm_up_.time_left()), tuples_to_spare());
  };
  const Phase* round = calibrate(schedule);
  if (round != nullptr) add_warm_up_round(*round);
  while (round != nullptr && warm_up_.goes_on()) {
    // A thread that has had no result to compute has not started up.
    const double for_all_threads = tuples_per_result_ * static_cast<double>(meters_.threads());
    const auto time = static_cast<double>(warm_up_.next_round(expected_length(schedule)));
    const double tuples = std::min(std::max(capacity_ * time, for_all_threads), affordable());
    if (tuples < std::max(tuples_per_result_, 1.0)) break;
    round = &send_burst(tuples);
    add_warm_up_round(*round);
  }
  // So what a short trial sees of its input does not depend on how long this took.
  const auto sent = static_cast<double>(tuples_sent() - before);
  const double rest = std::round(std::ceil(sent / period) * period) - sent;
  if (rest >= 1 && rest <= affordable()) send_count(static_cast<std::uint64_t>(rest), {});
}

void GraphDriver::warm_up(const Schedule& schedule, WindowPeriods periods) {
  // Less than a cycle has no steady state, and a warm-up could use up its only window.
  const bool is_stream = !schedule.tuples || static_cast<double>(*schedule.tuples) >= periods.cycle;
  if (schedule.seeks_steady_state && is_stream) {
    reach_steady_state(schedule, periods.period);
  } else if (schedule.duration || schedule.warmup > 0) {
    if (const Phase* round = calibrate(schedule))
      turns_->add_drain(last_drain(*round), round->reading.wall);
  }
  // Until now it decided nothing, since the rounds so far were not at the trial's pace.
  runner_.release_manager();
}

void GraphDriver::prepare_timing(const Schedule& schedule, WindowPeriods periods) {
  if (schedule.tuples) prepare_static_memory(*schedule.tuples, schedule.pace, 2 * periods.cycle);
}

bool GraphDriver::was_start_up(const Phase& timed) {
  // A paced backlog, and the static allocator, take new memory also in the steady state.
  const bool shows_start_up = timed.pace.is_flat_out() && !run_.uses_static();
  return shows_start_up && warm_up_.takes_over(timed.reading, timed.tuples_sent());
}

Report GraphDriver::report(const Phase& timed) const {
  Report report = report_of(timed, meters_);
  memory_.add_to(report);
  report_manager(report, timed, run_);
  warm_up_.report(report, timed.reading);
  turns_->add_to(report);
  return report;
}

const Phase& GraphDriver::send_for(Nanos duration, const Pace& pace) {
  if (pace.trace) {
    // It drops what it cannot send, so no more than the channels hold is left at its end.
    Phase& phase = begin(pace, duration, kEndless);
    run_round(phase, kEndless);
    return end(phase);
  }
  Phase& phase = begin(pace, duration, kEndless);
  const Nanos& wall = phase.reading.wall;
  for (;;) {
    run_round(phase, budget_for(phase, duration - wall));
    if (pace.is_flat_out()) {
      capacity_ = speed_of(phase);
      if (has_lasted(phase, duration)) return end(phase);
    } else {
      capacity_ = std::max(capacity_, speed_of(phase));
      if (wall >= duration + grace_for(duration) ||
          std::ranges::all_of(phase.sources, &SourceRecord::sent_all))
        return end(phase);
    }
  }
}

std::uint64_t GraphDriver::budget_for(const Phase& phase, Nanos time) const {
  const double wave = tuples_per_result_ * static_cast<double>(meters_.busy_cores());
  const double allowed = capacity_ * static_cast<double>(time) *
                         (phase.pace.is_flat_out() ? kFlatOutBudget : kPacedBudget);
  return phase.tuples_sent() + static_cast<std::uint64_t>(std::max(allowed, wave)) +
         sources_.size();
}

const Phase& GraphDriver::time_for(Nanos duration, const Pace& pace) {
  if (!turns_->are_taken() || !pace.is_flat_out()) return send_for(duration, pace);
  Phase& phase = begin(pace, duration, kEndless);
  phase.is_in_turns = true;
  const Nanos& wall = phase.reading.wall;
  do {
    const Nanos length = turns_->await_turn(wall, duration);
    phase.duration = length;
    // Where full channels hold the sources back, they may go as far as in a whole trial.
    run_round(phase, budget_for(phase, turns_->fill_channels() ? duration - wall : length));
    capacity_ = speed_of(phase);
    TurnProgress progress =
        std::ranges::max_element(phase.sources, {}, &SourceRecord::tuples)->turn;
    progress.stopped = end_of_sending(phase);
    turns_->end_turn(phase.reading, progress);
    // Or memory would grow with every turn. Threads still look at the last one, and at the next.
    while (rounds_.size() > 2) rounds_.pop_front();
  } while (!has_lasted(phase, duration));
  end(phase);
  turns_->correct(phase.reading);
  if (turns_->were_several()) keep_settled_latency(phase.sink, turns_->fill_channels());
  return phase;
}

void GraphDriver::prepare_static_memory(std::uint64_t tuples, const Pace& pace,
                                        double least_sample) {
  if (!run_.uses_static()) return;
  const auto all = static_cast<double>(tuples);
  const double sample = std::min(
      all, std::max(least_sample, std::clamp(all / 8, kLeastRehearsal, kLongestRehearsal)));
  // How many rows share a message, and so its header, depends on the pace and on chance.
  const bool pace_matters = !pace.is_flat_out() && run_.batch > 1;
  const std::size_t before = memory_.allocators().rehearsed_static_bytes();
  send_count(static_cast<std::uint64_t>(sample), pace_matters ? pace : Pace{});
  const auto taken = static_cast<double>(memory_.allocators().rehearsed_static_bytes() - before);
  const double margin = pace.is_flat_out() ? 1.1 : 2;  // paced messages carry more stamps
  memory_.reserve_static(taken * all / sample * margin + kSpareStaticBytes,
                         runner_.reports().size());
}

Progress GraphDriver::progress() const {
  Progress progress;
  for (const LoopedInput& input : inputs_) progress.tuples += input.published_position();
  if (const Phase* phase = current_) progress.offered = offered_so_far(*phase);
  if (!run_.wait_part().has("naps")) {
    progress.nonblocking_channels = runner_.nonblocking_channels();
  }
  return progress;
}

std::optional<std::uint64_t> GraphDriver::offered_so_far(const Phase& phase) {
  const Pace& pace = phase.pace;
  if (pace.is_flat_out()) return std::nullopt;
  const Nanos start = phase.start;
  if (start == 0) return 0;
  const Nanos elapsed = std::min(now() - start, phase.duration.value_or(INT64_MAX));
  if (pace.trace) return static_cast<std::uint64_t>(pace.trace->due_by(elapsed));
  std::uint64_t due = 0;
  for (const auto& [source, timetable] : phase.timetables) {
    due += timetable.due_by(elapsed, 0, timetable.tuples);
  }
  return due;
}

std::uint64_t GraphDriver::tuples_sent() const noexcept {
  std::uint64_t tuples = filling_tuples_;
  for (const Phase& phase : phases_) tuples += phase.tuples_sent();
  return tuples;
}

Sent GraphDriver::stop() {
  turns_->await_check();
  runner_.cancel();
  rounds_.back().ordered.set();  // so that the sources notice at once
  runner_.join();
  sent_.tuples_of_source.assign(sources_.size(), 0);
  for (const Phase& phase : phases_) {
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      sent_.tuples_of_source[source] += phase.sources[source].tuples;
    }
  }
  for (LoopedInput& input : inputs_) sent_.rows_by_key.push_back(input.release_rows_by_key());
  return std::move(sent_);
}

}  // namespace headrace::detail
