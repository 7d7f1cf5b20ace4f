#include "trial/graph_driver.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "trial/phase_report.hpp"
#include "trial/timed_source.hpp"
#include "trial/timetable.hpp"
#include "trial/turns.hpp"
#include "trial/work_meter.hpp"

namespace headrace::detail {
namespace {

// Budgets are generous, so that it is usually the clock that ends a phase, in its first round.
// That matters most when paced, where a drain in the middle would add to latency.
constexpr double kFlatOutBudget = 1.1;
constexpr double kPacedBudget = 1.5;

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

/// Another round is not worth its drain if that would take most of the time that is left.
bool has_lasted(const Phase& flat_out, Nanos duration) {
  return duration - flat_out.reading.wall <= std::min(flat_out.last_drain(), duration / 10);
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
      work_(std::make_unique<WorkMeter>(settings, sources_)),
      inputs_(inputs_of(graph, settings)),
      meters_(settings),
      memory_(settings),
      warm_up_(settings),
      turns_(std::make_unique<Turns>(settings, meters_)),
      runner_(work_->watch([&] { return graph.start(terminals(graph.stamps_all)); })) {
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
    work_->note_source(index);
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
  if (on_drained_) on_drained_(tuples_of_source());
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
  work_->begin();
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
  work_->end(phase);
  for (const SinkRecord& sink : phase.sinks) phase.sink.merge(sink);
  phase.sinks.clear();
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

Report GraphDriver::report(const Phase& timed) const {
  Report report = report_of(timed, meters_);
  memory_.add_to(report);
  report_manager(report, timed, run_);
  warm_up_.report(report, timed.reading);
  turns_->add_to(report);
  work_->add_to(report, timed);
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
      capacity_ = phase.tuples_per_nanosecond();
      if (has_lasted(phase, duration)) return end(phase);
    } else {
      capacity_ = std::max(capacity_, phase.tuples_per_nanosecond());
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
    capacity_ = phase.tuples_per_nanosecond();
    TurnProgress progress =
        std::ranges::max_element(phase.sources, {}, &SourceRecord::tuples)->turn;
    progress.stopped = phase.end_of_sending();
    turns_->end_turn(phase.reading, progress);
    // Or memory would grow with every turn. Threads still look at the last one, and at the next.
    while (rounds_.size() > 2) rounds_.pop_front();
  } while (!has_lasted(phase, duration));
  end(phase);
  turns_->correct(phase.reading);
  if (turns_->were_several()) keep_settled_latency(phase.sink, turns_->fill_channels());
  return phase;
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

std::vector<std::uint64_t> GraphDriver::tuples_of_source() const {
  std::vector<std::uint64_t> tuples(sources_.size());
  for (const Phase& phase : phases_) {
    for (std::size_t source = 0; source < tuples.size(); ++source) {
      tuples[source] += phase.sources[source].tuples;
    }
  }
  return tuples;
}

Sent GraphDriver::stop() {
  turns_->await_check();
  runner_.cancel();
  rounds_.back().ordered.set();  // so that the sources notice at once
  runner_.join();
  sent_.tuples_of_source = tuples_of_source();
  for (LoopedInput& input : inputs_) sent_.rows_by_key.push_back(input.release_rows_by_key());
  return std::move(sent_);
}

}  // namespace headrace::detail
