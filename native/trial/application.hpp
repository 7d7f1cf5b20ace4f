#pragma once

// Runs a workload that is written on the public builders as a trial.

#include <concepts>
#include <headrace/application/laps.hpp>
#include <headrace/headrace.hpp>
#include <string>

#include "trial/window_trial.hpp"

namespace headrace::detail {

/// The stream on which a workload builds its job. The trial puts its own sources in its place.
template <class Tuple>
Stream<Tuple> trial_stream(const Settings& settings) {
  return sources(settings.sources(), [](Sender<Tuple>& /*out*/, std::size_t /*index*/) {});
}

/// The same for a lap that `is_moved_by_graph`. `time` is as in `Application::source`.
template <class Tuple, class Time>
auto trial_stream(const Settings& settings, Time time) {
  return Lapped(trial_stream<Tuple>(settings), LapMove<Tuple, Time, SameInEachLap>(time, {}));
}

template <class Key, class Result>
Query query_of(const Job<Key, Result>& job, const Settings& settings, KeyCoding& keys) {
  return RecipeAccess::recipe_of(job.evaluation(settings.get<std::string>("evaluation", "auto")))
      .query_for(keys);
}

template <class Key, class Result>
Plan plan_application(const Job<Key, Result>& job, const Settings& settings) {
  KeyCoding keys;
  return plan_window_trial(query_of(job, settings, keys), settings);
}

/// The job's key is `NoKey`, or else the very number that `lap` gives as each row's key.
template <class Tuple, class Key, class Result>
Report run_application(const Job<Key, Result>& job, const Lap& lap,
                       const ResultCheck<Tuple, Result>& check, bool slow_kernel,
                       const Settings& settings, const DriverFactory& peer = {}) {
  KeyCoding keys;
  WindowWork work{.query = query_of(job, settings, keys), .lap = lap, .slow_kernel = slow_kernel};
  work.peer = peer;
  [[maybe_unused]] const auto* dictionary =
      static_cast<const KeyDictionary<Key>*>(keys.dictionary.get());
  return run_and_check(std::move(work), settings, check, [=]([[maybe_unused]] KeyId id) -> KeyId {
    if constexpr (std::same_as<Key, NoKey>) {
      return 0;
    } else {
      return dictionary->key_of(id);
    }
  });
}

}  // namespace headrace::detail
