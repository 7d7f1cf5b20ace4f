#include "heap/heap_trial.hpp"

#include <limits>
#include <new>
#include <optional>
#include <stdexcept>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "heap/thread_pool.hpp"
#include "trial/meters.hpp"
#include "trial/schedule.hpp"
#include "trial/trial_memory.hpp"
#include "trial/turns.hpp"
#include "trial/warm_up.hpp"

namespace headrace::detail {
namespace {

constexpr long long kMostRounds = 1'000'000'000'000;
constexpr Nanos kUntilDone = std::numeric_limits<Nanos>::max() / 2;
constexpr double kMostAllocations = 1e18;
constexpr double kAllocatorBytesPerObject = 16;

/// A trial's settings, checked.
class TrialSetup {
 public:
  TrialSetup(const HeapWorkload& workload, const Settings& settings)
      : name(workload.name),
        options(settings.run()),
        workers(settings.workers()),
        demand(workload.demand(settings)),
        schedule(settings, demand.tasks ? demand.tasks : allocations_in_rounds(settings)) {
    options.check();
    const AllocatorPart& allocator = options.allocator_part();
    if (!demand.frees_only_own) {
      require_remote_free(allocator, "the threads of " + name + " free each other's objects");
    }
    if (demand.owners_exit && allocator.make != nullptr && !allocator.has("shared")) {
      throw Unsupported("a " + allocator.name +
                        " allocator belongs to one thread, and the threads of " + name +
                        " exit and leave their objects to new ones; try streamflow");
    }
    if (demand.tasks && options.uses_static()) {
      throw Unsupported("the static allocator must know how much will be allocated, and " + name +
                        " learns that only as it runs; try pool");
    }
    if (const auto free_bytes = settings.find<double>("free_bytes")) require_room(*free_bytes);
  }

  [[nodiscard]] std::size_t threads() const { return demand.has_producer ? workers + 1 : workers; }
  [[nodiscard]] std::size_t allocating_threads() const { return demand.has_producer ? 1 : workers; }

  [[nodiscard]] std::string name_of(std::size_t thread) const {
    if (!demand.has_producer) return "worker" + std::to_string(thread);
    return thread == 0 ? "producer" : "consumer" + std::to_string(thread - 1);
  }

  [[nodiscard]] std::uint64_t share_of(std::size_t thread, std::uint64_t allocations) const {
    const std::size_t sharers = allocating_threads();
    if (thread >= sharers) return 0;
    return allocations / sharers + (thread < allocations % sharers ? 1 : 0);
  }

  const std::string name;
  const RunOptions options;
  const std::size_t workers;
  const Demand demand;
  const Schedule schedule;

 private:
  [[nodiscard]] std::optional<std::uint64_t> allocations_in_rounds(const Settings& settings) const {
    const auto rounds = WorkloadKeys(settings, name).find_count("rounds");
    if (!rounds) return std::nullopt;
    const std::uint64_t per_round = demand.allocations_per_round * allocating_threads();
    if (static_cast<double>(per_round) * static_cast<double>(*rounds) > kMostAllocations) {
      throw Unsupported(name + ".rounds asks for more than 10^18 allocations; lower it");
    }
    return per_round * *rounds;
  }

  void require_room(double free_bytes) const {
    const double overhead =
        static_cast<double>(demand.bookkeeping_per_object) + kAllocatorBytesPerObject;
    const double needed =
        demand.sizes.bytes_of(demand.live_objects) + demand.live_objects * overhead;
    require_spare_memory(needed, free_bytes, "the live objects of " + name,
                         demand.advice_on_memory);
  }
};

class HeapTrial {
 public:
  HeapTrial(const HeapWorkload& workload, const Settings& settings, Allocator* substitute)
      : setup_(workload, settings),
        memory_(settings),
        meters_(settings),
        turns_(settings, meters_),
        benchmark_(workload.make(settings, allocators(substitute))),
        pool_(setup_.threads(), setup_.options) {
    meters_.place(setup_.threads());
  }

  Report run(const Settings& settings) {
    const Schedule& schedule = setup_.schedule;
    perform(&Benchmark::prepare);
    const std::uint64_t prepared = tuples();
    WarmUp warm_up(settings);
    // Tasks are one job, as a program would run it, so its start is part of the work.
    if (schedule.seeks_steady_state && !setup_.demand.tasks) warm(warm_up);
    if (schedule.warmup > 0) perform(&Benchmark::run, schedule.warmup);
    std::uint64_t untimed = tuples();
    if (setup_.options.uses_static()) reserve_static(*schedule.tuples);

    benchmark_->start_timing();
    const Nanos duration = schedule.tuples ? kUntilDone : schedule.duration.value_or(kSecond);
    const auto time = [&] {
      return turns_.are_taken() && !schedule.tuples ? measure_in_turns(duration)
                                                    : measure(schedule.tuples, duration);
    };
    Reading reading = time();
    // A benchmark has room for a count of tuples only once.
    while (!schedule.tuples && warm_up.takes_over(reading, tuples() - untimed)) {
      untimed = tuples();
      reading = time();
    }

    Report report;
    report.threads = thread_reports();
    meters_.report(report, reading, tuples() - untimed);
    memory_.add_to(report);
    benchmark_->add_to(report);
    warm_up.report(report, reading);
    report.set("warmup_tuples", untimed - prepared);
    turns_.add_to(report);
    turns_.await_check();
    report.set_verdict(fault());
    return report;
  }

 private:
  std::vector<Allocator*> allocators(Allocator* substitute) {
    std::vector<Allocator*> all(setup_.allocating_threads(), substitute);
    if (substitute != nullptr) return all;
    for (Allocator*& one : all)
      one = &memory_.allocators().for_one_thread(setup_.options.allocator);
    return all;
  }

  void warm(WarmUp& warm_up) {
    const Schedule& schedule = setup_.schedule;
    for (Nanos length = schedule.duration.value_or(0); warm_up.goes_on();) {
      const std::uint64_t before = tuples();
      const Reading round = measure(std::nullopt, warm_up.next_round(length));
      warm_up.add_round(round, tuples() - before);
      turns_.add_drain(round.last.time - stopped_at_, round.wall);
      if (!schedule.tuples) continue;
      const double rounds =
          static_cast<double>(*schedule.tuples) / static_cast<double>(tuples() - before);
      length = static_cast<Nanos>(std::min(rounds * static_cast<double>(round.wall), 1e18));
    }
  }

  Reading measure(std::optional<std::uint64_t> allocations, Nanos duration) {
    reset_work(allocations);
    meters_.watch([this] { return progress(); });
    meters_.start();
    const Nanos stopped = run_stage(&Benchmark::run, duration);
    Reading reading = meters_.read();
    reading.cpus.stopped = stopped;
    meters_.watch({});
    return reading;
  }

  Reading measure_in_turns(Nanos duration) {
    reset_work(std::nullopt);
    Reading reading;
    Nanos stood_still = 0;
    while (reading.wall < duration) {
      const Nanos length = turns_.await_turn(reading.wall, duration);
      TurnProgress turn{.tuples_before = progress().tuples, .second_half = {}};
      const Nanos start = reading.wall == 0 ? meters_.start() : meters_.resume(reading);
      start_stage(&Benchmark::run);
      Nanos deadline = start;
      for (Checkpoint& checkpoint : turn.second_half) {
        deadline += length / 2;
        await_stage(deadline, stood_still);
        checkpoint = Checkpoint::after(progress().tuples);
      }
      stop_stage(stood_still);
      reading = meters_.read();
      turn.stopped = stopped_at_;
      leave_out_own_wake(turn.second_half.back().usage);
      turns_.end_turn(reading, turn);
    }
    for (const ThreadWork& work : work_) count(work);
    reading.cpus.stopped = stood_still;
    turns_.correct(reading);
    return reading;
  }

  /// This thread sleeps from one checkpoint to the next, and may then take a worker's core.
  void leave_out_own_wake(Usage& usage) const {
    --usage.voluntary_switches;
    if (setup_.threads() >= meters_.cores()) --usage.involuntary_switches;
  }

  void reserve_static(std::uint64_t allocations) {
    const Demand& demand = setup_.demand;
    // The check after the clock has stopped may allocate another round.
    const double objects = static_cast<double>(allocations) + demand.live_objects;
    memory_.reserve_static(demand.sizes.bytes_of(objects), 2 * setup_.threads());
  }

  void perform(void (Benchmark::*stage)(ThreadWork&), Nanos duration = kUntilDone) {
    reset_work(std::nullopt);
    run_stage(stage, duration);
  }

  void reset_work(std::optional<std::uint64_t> allocations) {
    for (std::size_t thread = 0; thread < work_.size(); ++thread) {
      ThreadWork& work = *std::construct_at(&work_[thread]);
      work.thread = thread;
      work.stopped = &stopped_;
      work.quota = allocations ? setup_.share_of(thread, *allocations)
                               : std::numeric_limits<std::uint64_t>::max();
    }
  }

  /// Returns how long the process stood still.
  Nanos run_stage(void (Benchmark::*stage)(ThreadWork&), Nanos duration) {
    const Nanos end = now() + duration;
    Nanos stood_still = 0;
    start_stage(stage);
    await_stage(end, stood_still);
    stop_stage(stood_still);
    for (const ThreadWork& work : work_) count(work);
    return stood_still;
  }

  void start_stage(void (Benchmark::*stage)(ThreadWork&)) {
    stopped_ = false;
    pool_.start([this, stage](std::size_t thread) { run_thread(stage, work_[thread]); });
  }

  /// Returns when all threads have ended it, or else at `end`.
  void await_stage(Nanos end, Nanos& stood_still) {
    stood_still += meters_.await([&](Nanos deadline) {
      return pool_.wait_for(std::min(deadline, end) - now()) || now() >= end;
    });
  }

  void stop_stage(Nanos& stood_still) {
    stopped_ = true;
    stopped_at_ = now();
    await_stage(kUntilDone, stood_still);
  }

  void run_thread(void (Benchmark::*stage)(ThreadWork&), ThreadWork& work) {
    const Nanos start = now();
    const Nanos cpu_at_start = thread_cpu_time();
    try {
      (*benchmark_.*stage)(work);
    } catch (const std::bad_alloc& error) {
      stopped_ = true;
      throw std::runtime_error(setup_.name_of(work.thread) + " of " + setup_.name +
                               " ran out of memory (" + error.what() + ")");
    } catch (...) {
      stopped_ = true;
      throw;
    }
    work.cpu += thread_cpu_time() - cpu_at_start;
    work.elapsed += now() - start;
  }

  [[nodiscard]] Progress progress() const {
    Progress progress;
    for (const ThreadWork& work : work_) {
      const auto& done = setup_.demand.tasks ? work.tasks : work.published_allocations;
      progress.tuples += done.load(std::memory_order_relaxed);
    }
    return progress;
  }

  [[nodiscard]] std::uint64_t tuples() const { return setup_.demand.tasks ? tasks_ : allocations_; }

  void count(const ThreadWork& work) {
    tasks_ += work.tasks;
    allocations_ += work.allocations;
    frees_ += work.frees;
    damaged_ += work.damaged;
  }

  [[nodiscard]] std::vector<ThreadReport> thread_reports() const {
    std::vector<ThreadReport> reports;
    reports.reserve(work_.size());
    for (const ThreadWork& work : work_) {
      reports.push_back({.name = setup_.name_of(work.thread),
                         .pinned_cpu = pool_.cpu_of(work.thread),
                         .totals = {.busy = work.elapsed - work.idle - work.blocked,
                                    .idle = work.idle,
                                    .blocked = work.blocked,
                                    .cpu = work.cpu,
                                    .allocations = work.allocations,
                                    .remote_frees = work.remote_frees}});
    }
    return reports;
  }

  std::string fault() {
    perform(&Benchmark::conclude);
    ThreadWork last;
    std::string found = benchmark_->inspect(last);
    count(last);
    if (damaged_ != 0) return std::to_string(damaged_) + " objects were overwritten while live";
    if (!found.empty() || allocations_ == frees_) return found;
    return std::to_string(allocations_) + " objects were allocated, and " + std::to_string(frees_) +
           " freed";
  }

  alignas(kFalseSharingRange) std::atomic<bool> stopped_{false};
  const TrialSetup setup_;
  TrialMemory memory_;
  std::vector<ThreadWork> work_{setup_.threads()};  // before the meters, whose thread reads them
  Meters meters_;
  Turns turns_;
  std::unique_ptr<Benchmark> benchmark_;
  ThreadPool pool_;
  Nanos stopped_at_ = 0;
  std::uint64_t tasks_ = 0;
  std::uint64_t allocations_ = 0;
  std::uint64_t frees_ = 0;
  std::uint64_t damaged_ = 0;
};

}  // namespace

Plan plan_heap_trial(const HeapWorkload& workload, const Settings& settings) {
  const TrialSetup setup(workload, settings);
  Plan plan;
  for (std::size_t thread = 0; thread < setup.threads(); ++thread) {
    plan.add(setup.name_of(thread), thread);
  }
  return plan;
}

Report run_heap_trial(const HeapWorkload& workload, const Settings& settings,
                      Allocator* substitute) {
  const Settings applying = settings.without_stream_keys();
  return HeapTrial(workload, applying, substitute).run(applying);
}

Effort effort_of_rounds(const HeapWorkload& workload, const Settings& settings) {
  const TrialSetup setup(workload, settings);
  return {.tuples = static_cast<double>(setup.schedule.tuples.value_or(0))};
}

void declare_rounds(WorkloadPart& part, const std::string& help) {
  part.count("rounds", 1, kMostRounds, help + ", in place of duration or tuples.");
}

void is_heap_benchmark(WorkloadPart& part, Workload runs) {
  part.workload = runs;
  part.trait("kind", "heap");
  part.default_for("allocator", "glibc");
}

}  // namespace headrace::detail
