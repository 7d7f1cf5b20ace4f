#include "application/application_check.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>

#include "application/kept_table.hpp"
#include "trial/looped_input.hpp"
#include "trial/timed_sink.hpp"

namespace headrace::detail {
namespace {

/// Returns once the results of the stream's first `tuples` have been taken.
using SendUpTo = std::function<void(std::uint64_t tuples)>;
using ReplayScript = std::function<void(const SendUpTo&)>;

class ReplaySource final : public Node {
 public:
  ReplaySource(const Lap& lap, std::size_t block, const ReplayScript& script)
      : input_(lap, {}, 0), block_(block), script_(script) {}

  void generate() override {
    script_([this](std::uint64_t tuples) {
      while (input_.position() < tuples) {
        out().send(input_.next(std::min<std::uint64_t>(block_, tuples - input_.position())));
      }
      out().barrier();
    });
  }

 private:
  LoopedInput input_;
  std::size_t block_;
  const ReplayScript& script_;
};

class ReplaySink final : public Node {
 public:
  explicit ReplaySink(const ResultTaker& take) : take_(take) {}

  void process(const Batch& batch) override { take_(batch); }

 private:
  const ResultTaker& take_;
};

/// The input ends when `script` returns.
void run_sequentially(BuiltApplication& application, const ResultTaker& take,
                      const ReplayScript& script) {
  std::atomic<std::uint64_t> late_rows{0};
  GraphSettings how;
  how.pattern.pattern = "seq";
  how.run.pin = "none";
  how.late_rows = &late_rows;
  const GraphPlan plan = application.plan(
      how,
      [&](std::size_t /*index*/, std::size_t block) -> NodePtr {
        return std::make_unique<ReplaySource>(application.lap(), block, script);
      },
      [&]() -> NodePtr { return std::make_unique<ReplaySink>(take); });
  plan.start().join();
}

std::string after_tuples(std::uint64_t tuples, const std::string& fault) {
  return fault.empty() ? "" : "for the first " + std::to_string(tuples) + " tuples, " + fault;
}

}  // namespace

Agreement compare_with_sequential_run(BuiltApplication& application,
                                      std::span<const Milestone> milestones, Nanos budget) {
  Digester expected(application->columns, application.tolerance());
  const Milestone* reached = nullptr;
  std::string fault;
  const auto script = [&](const SendUpTo& send_up_to) {
    const Nanos start = now();
    for (const Milestone& next : milestones) {
      if (reached != nullptr && expected.digest().results != 0 &&
          to_seconds(now() - start) * static_cast<double>(next.tuples) >
              to_seconds(budget) * static_cast<double>(reached->tuples)) {
        return;
      }
      send_up_to(next.tuples);
      reached = &next;
      if (!next.ended) fault = expected.fault_of(next.digest);
      if (!fault.empty()) return;
    }
  };
  run_sequentially(application, [&](const Batch& results) { expected.add(results); }, script);
  if (reached->ended) fault = expected.fault_of(reached->digest);
  return {.tuples = reached->tuples, .fault = after_tuples(reached->tuples, fault)};
}

std::string compare_with_reference(BuiltApplication& application, std::uint64_t tuples) {
  KeptTable actual(application->columns);
  run_sequentially(
      application, [&](const Batch& results) { actual.add(results); },
      [tuples](const SendUpTo& send_up_to) { send_up_to(tuples); });

  KeptTable required(application->columns);
  KeptTable allowed(application->columns);
  LoopedInput input(application.lap(), {}, 0);
  const auto next = [&] {
    constexpr std::uint64_t kRowsAtOnce = 1024;
    const std::uint64_t left = tuples - input.position();
    return left == 0 ? Batch() : input.next(std::min(left, kRowsAtOnce));
  };
  application->reference.value().run(
      next, [&](const Batch& result) { required.add(result); },
      [&](const Batch& result) { allowed.add(result); });
  return after_tuples(tuples, actual.difference_from(required, allowed, application.tolerance()));
}

}  // namespace headrace::detail
