#include "application/application_check.hpp"

#include <algorithm>

#include "application/kept_table.hpp"
#include "application/replay.hpp"
#include "trial/looped_input.hpp"

namespace headrace::detail {
namespace {

std::string after_tuples(std::uint64_t tuples, const std::string& fault) {
  return fault.empty() ? "" : "for the first " + std::to_string(tuples) + " tuples, " + fault;
}

/// Returns the number of late rows.
std::uint64_t replay_from_one_source(BuiltApplication& application, std::uint64_t tuples,
                                     const ResultTaker& take) {
  Replay replay(application, {&application.lap(), 1}, take);
  replay.send_up_to({tuples});
  return replay.end();
}

}  // namespace

Agreement compare_with_sequential_run(BuiltApplication& application,
                                      std::span<const Milestone> milestones, Nanos budget) {
  Digester expected(application->columns, application.tolerance());
  const ResultTaker take = [&](const Batch& results) { expected.add(results); };
  Replay replay(application, application.shares(), take);
  const Nanos start = now();
  Agreement agreement;
  for (const Milestone& next : milestones) {
    if (expected.digest().results != 0 &&
        to_seconds(now() - start) * static_cast<double>(next.tuples()) >
            to_seconds(budget) * static_cast<double>(agreement.tuples)) {
      break;
    }
    replay.send_up_to(next.tuples_of_source);
    if (next.ended) replay.end();
    agreement = {.tuples = next.tuples(),
                 .fault = after_tuples(next.tuples(), expected.fault_of(next.digest))};
    if (!agreement.fault.empty()) break;
  }
  replay.end();
  return agreement;
}

std::uint64_t late_rows_of_a_lap(BuiltApplication& application) {
  return replay_from_one_source(application, application.lap().rows(),
                                [](const Batch& /*results*/) {});
}

std::string compare_with_reference(BuiltApplication& application, std::uint64_t tuples) {
  KeptTable actual(application->columns);
  replay_from_one_source(application, tuples, [&](const Batch& results) { actual.add(results); });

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
