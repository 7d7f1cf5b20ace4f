#include "jvm/jvm_driver.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "headrace/platform/topology.hpp"
#include "jvm/process.hpp"
#include "jvm/process_usage.hpp"
#include "trial/phase_report.hpp"
#include "trial/source_share.hpp"

namespace headrace::detail::jvm {
namespace {

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();
constexpr double kMostTuples = 4e18;

// The JVM is warm once its compilers took this share of a core over the latest rounds. They work in
// bursts, so one idle round says little.
constexpr double kIdleCompilerShare = 0.05;
constexpr std::size_t kIdleRounds = 4;
constexpr Nanos kWarmUpRound = 250 * kMillisecond;
constexpr Nanos kLongestWarmUp = 15 * kSecond;
// Rarely called code is compiled after that, which makes Flink another tenth faster.
constexpr Nanos kTimeForStragglers = 2 * kSecond;

std::vector<std::string> command_for(const Program& program, const WindowInput& task,
                                     const Settings& settings, Input& input) {
  std::vector<std::string> command;
  std::istringstream given(settings.get<std::string>("jvm.command", ""));
  for (std::string word; std::getline(given, word, '\0');) command.push_back(word);
  if (command.empty()) throw std::invalid_argument("jvm.command is not set");
  command.insert(command.end(), program.arguments.begin(), program.arguments.end());

  const auto number = [&](const std::string& name, auto value) {
    command.push_back(name + "=" + std::to_string(value));
  };
  const auto column = [&](const std::string& name, auto values) {
    command.push_back(name + "=" + input.add(std::as_bytes(values)));
  };
  const Lap& lap = task.sources.front();
  const WindowSpec window = program.window.value_or(task.window);
  number("sources", task.sources.size());
  number("keys", lap.key_count);
  number("tuple_bytes", lap.type->size);
  number("time_shift", lap.time_shift);
  number("by_time", window.axis == Axis::time);
  number("length", window.length);
  number("slide", window.slide);
  number("origin", window.origin);
  number("lateness", window.lateness);
  number("rate", std::llround(std::ceil(task.schedule.pace.rate.value_or(0))));
  number("spins", task.schedule.pace.spins);
  column("table", program.table);
  for (std::size_t source = 0; source < task.sources.size(); ++source) {
    column("tuples." + std::to_string(source), task.sources[source].tuples);
    column("keys." + std::to_string(source), task.sources[source].keys);
    column("times." + std::to_string(source), task.sources[source].times);
  }
  std::vector<Position> fill(window.axis == Axis::rows ? lap.key_count : 0);
  for (KeyId key = 0; key < fill.size(); ++key)
    fill[key] = rows_to_fill(key, lap.key_count, window);
  column("fill", std::span(fill));
  return command;
}

/// The JVM has sources of its own, which take their orders over a pipe.
class JvmDriver final : public Driver {
 public:
  JvmDriver(const Program& program, const WindowInput& task, const Settings& settings)
      : program_(program), task_(task), meters_(settings), positions_(task.sources.size()) {
    for (std::size_t source = 0; source < task.sources.size(); ++source) {
      shares_.emplace_back(task.sources, source);
    }
    meters_.place(program.plan.threads().size(), false);
    // The JVM's threads inherit both.
    confine_this_thread(settings.run().cpus_in_pinning_order());
    minimise_timer_slack();
    Input input;
    jvm_.emplace(command_for(program, task, settings, input),
                 settings.get<std::string>("jvm.folder", "."), input);
    send({.tuples = shares_of(0)});
    began_ = now();
    baseline_bytes_ = memory_bytes(jvm_->id(), "VmRSS:");
    purpose_ = "fill";
  }

  void fill_count_windows() override { send({.tuples = shares_of(0), .kind = "fill"}); }

  const Phase& send_count(std::uint64_t tuples, const Pace& pace) override {
    return send({.tuples = shares_of(tuples), .pace = pace});
  }

  const Phase& send_one_lap_and_end(const Pace& /*pace*/) override {
    throw std::invalid_argument("a JVM's input never ends; give duration or tuples");
  }

  const Phase& send_for(Nanos duration, const Pace& pace) override {
    const double due = pace.rate ? *pace.rate * to_seconds(duration) : most_to_send_in(duration);
    const Counts tuples = shares_of(static_cast<std::uint64_t>(std::min(due, kMostTuples)));
    const Phase& phase = send({.tuples = tuples, .pace = pace, .duration = duration});
    if (!pace.rate) capacity_ = phase.tuples_per_nanosecond();
    return phase;
  }

  void warm_up(const Schedule& schedule, WindowPeriods /*periods*/) override {
    is_steady_ = let_compilers_rest({});
    if (!schedule.pace.is_flat_out()) {
      align();
      is_steady_ = let_compilers_rest(schedule.pace);
    }
    send_for(kTimeForStragglers, schedule.pace);
    align();
    purpose_ = "warmup";
  }

  void prepare_timing(const Schedule& /*schedule*/, WindowPeriods /*periods*/) override {
    reset_peak_memory(jvm_->id());
    purpose_ = "timed";
  }

  bool was_start_up(const Phase& /*timed*/) override { return false; }

  [[nodiscard]] Report report(const Phase& timed) const override {
    Report report = report_of(timed, meters_);
    report.set("baseline_rss_bytes", baseline_bytes_);
    report.set("warmup_s", to_seconds(timed.start - began_));
    report.set("steady", is_steady_);
    report.threads.clear();  // how they spent their time is not known
    report.details["jvm_rounds"] = rounds_;
    return report;
  }

  Sent stop() override {
    const bool ends = program_.window.has_value();
    if (ends) send({.tuples = shares_of(0), .kind = "end"});
    jvm_.reset();
    return {.tuples_of_source = positions_,
            .filled = !ends && task_.window.axis == Axis::rows,
            .ended = ends};
  }

  [[nodiscard]] std::uint64_t late_rows() const noexcept override { return 0; }

 private:
  using Counts = std::vector<std::uint64_t>;  // for each source

  struct Order {
    Counts tuples;
    Pace pace{};
    std::optional<Nanos> duration{};
    std::string_view kind = "send";  ///< or "fill", or "end"
  };

  [[nodiscard]] Counts shares_of(std::uint64_t tuples) const {
    Counts counts;
    for (const SourceShare& share : shares_) counts.push_back(share.of_count(tuples));
    return counts;
  }

  /// A JVM's buffers can hold minutes of work for a slow kernel. So it gets at most twice what it
  /// was seen to work off, in whole slides for each busy core.
  [[nodiscard]] double most_to_send_in(Nanos duration) const {
    const double wave = task_.tuples_per_slide * static_cast<double>(meters_.busy_cores());
    if (wave == 0) return kMostTuples;
    return wave * (std::floor(2 * capacity_ * static_cast<double>(duration) / wave) + 1);
  }

  /// The nanoseconds between a source's tuples; 0 if they are not paced.
  [[nodiscard]] double period_of(std::size_t source, const Pace& pace) const {
    const SourceShare& share = shares_[source];
    return pace.rate && share.rows > 0 ? kSecond / share.of_rate(*pace.rate) : 0;
  }

  /// Returns whether the compilers came to rest.
  bool let_compilers_rest(const Pace& pace) {
    purpose_ = "compile";
    const Nanos deadline = now() + kLongestWarmUp;
    std::deque<double> busy(kIdleRounds, 1);
    while (std::reduce(busy.begin(), busy.end()) > kIdleCompilerShare * kIdleRounds) {
      if (now() >= deadline) return false;
      send_for(kWarmUpRound, pace);
      busy.pop_front();
      busy.push_back(compiler_share_);
    }
    return true;
  }

  /// Brings all sources to the point of a slide where filling ended, as in a native trial.
  void align() {
    if (task_.tuples_per_slide == 0) return;
    purpose_ = "align";
    double ahead = 0;
    for (std::size_t source = 0; source < positions_.size(); ++source) {
      if (shares_[source].rows == 0) continue;
      ahead = std::max(ahead, static_cast<double>(positions_[source]) / shares_[source].of_rate(1));
    }
    const double slides = std::ceil((ahead - task_.tuples_to_fill) / task_.tuples_per_slide);
    Counts tuples = shares_of(
        static_cast<std::uint64_t>(task_.tuples_to_fill + slides * task_.tuples_per_slide));
    for (std::size_t source = 0; source < tuples.size(); ++source) {
      tuples[source] -= std::min(tuples[source], positions_[source]);
    }
    send({.tuples = tuples});
  }

  /// Returns once the JVM has drained.
  const Phase& send(const Order& order) {
    Phase& phase = phases_.emplace_back();
    phase.tuples_before = tuples_sent_;
    phase.pace = order.pace;
    phase.duration = order.duration;
    phase.sources.resize(positions_.size());
    phase.threads.resize(program_.plan.threads().size());
    const ProcessUsage before(jvm_->id());
    phase.start = meters_.start();
    jvm_->send(line_for(order, phase));
    const Nanos stopped =
        meters_.await([&](Nanos deadline) { return has_drained_by(deadline, phase); });

    Reading& reading = phase.reading = meters_.read();
    const ProcessUsage after(jvm_->id());
    reading.usage = after.since(before);
    reading.cpus.own += reading.usage.cpu();
    reading.cpus.stopped = stopped;
    reading.peak_bytes = memory_bytes(jvm_->id(), "VmHWM:");
    const double wall = to_seconds(reading.wall);
    if (!reading.energy.is_measured()) {
      reading.energy.joules =
          estimated_joules(wall, to_seconds(reading.usage.cpu()), meters_.cores());
    }
    for (std::size_t source = 0; source < positions_.size(); ++source) {
      SourceRecord& record = phase.sources[source];
      record.sent_all = record.tuples == order.tuples[source];
      if (order.kind != "fill") positions_[source] += record.tuples;
    }
    tuples_sent_ += phase.tuples_sent();
    if (task_.on_drained && order.kind == "send") task_.on_drained({tuples_sent_});
    compiler_share_ = to_seconds(after.compiling_since(before)) / wall;
    rounds_["phase"].emplace_back(purpose_);
    rounds_["wall_s"].emplace_back(wall);
    rounds_["tuples"].emplace_back(static_cast<std::int64_t>(phase.tuples_sent()));
    rounds_["compiler_cpu_s"].emplace_back(compiler_share_ * wall);
    return phase;
  }

  /// What Trial.java reads. Also notes in `phase` how long its sources should take.
  std::string line_for(const Order& order, Phase& phase) const {
    const bool paced = !order.pace.is_flat_out();
    std::ostringstream sources;
    sources << std::hexfloat;
    for (std::size_t source = 0; source < positions_.size(); ++source) {
      const double period = period_of(source, order.pace);
      phase.sources[source].planned = order.duration.value_or(
          static_cast<Nanos>(std::min(period * static_cast<double>(order.tuples[source]), 4e18)));
      sources << ' ' << order.tuples[source] << ' ' << period;
    }
    const Nanos end = phase.start + order.duration.value_or(0);
    const Nanos deadline = order.duration ? end + (paced ? grace_for(*order.duration) : 0) : kNever;
    std::ostringstream line;
    line << order.kind << ' ' << phase.start << ' ' << end << ' ' << deadline << sources.str()
         << '\n';
    return line.str();
  }

  bool has_drained_by(Nanos deadline, Phase& phase) {
    while (now() < deadline && jvm_->has_message_by(deadline)) {
      const auto [kind, words] = jvm_->receive();
      switch (kind) {
        case Message::Kind::result:
          take_result(words, phase.sink);
          break;
        case Message::Kind::lag:
          phase.sources.front().lag.record(words[0]);
          break;
        case Message::Kind::source: {
          const auto source = static_cast<std::size_t>(words[0]);
          phase.sources.at(source).tuples = static_cast<std::uint64_t>(words[1]);
          phase.threads.at(source).is_source = true;
          phase.threads.at(source).totals.cpu = words[2];
          break;
        }
        case Message::Kind::drained:
          return true;
      }
    }
    return false;
  }

  /// The words are a key, a last position, the times due, sent and arrived, and then the result.
  void take_result(std::span<const std::int64_t> words, SinkRecord& sink) const {
    ++sink.results;
    if (const Stamp stamp{.due = words[2], .sent = words[3]}; stamp.sent != 0) {
      sink.latency[0].record(words[4] - stamp.due);
      sink.transit.record(words[4] - stamp.sent);
    }
    const auto key = static_cast<KeyId>(words[0]);
    Batch batch{.keys = &key, .positions = &words[1]};
    program_.decode(words.subspan(5), batch);
    task_.take_results(batch);
  }

  const Program& program_;
  const WindowInput& task_;
  Meters meters_;
  std::optional<Process> jvm_;
  std::vector<SourceShare> shares_;
  std::deque<Phase> phases_;
  std::string purpose_ = "start";  // of the next phase, as `rounds_` has it
  Nanos began_ = 0;
  std::optional<std::int64_t> baseline_bytes_;
  bool is_steady_ = false;
  Counts positions_;
  std::uint64_t tuples_sent_ = 0;
  double capacity_ = 0;        // tuples a nanosecond, in the latest round that ran flat out
  double compiler_share_ = 0;  // of one core, in the latest round
  Report::Table rounds_;
};

}  // namespace

DriverFactory driver_for(const Program& program, const Settings& settings) {
  return
      [&](const WindowInput& task) { return std::make_unique<JvmDriver>(program, task, settings); };
}

}  // namespace headrace::detail::jvm
