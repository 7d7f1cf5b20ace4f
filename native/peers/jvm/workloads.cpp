// Flink and Storm: which workloads they run, and how their results are read.

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "application/application_trial.hpp"
#include "headrace/window/values.hpp"
#include "jvm/jvm_driver.hpp"
#include "nexmark/results.hpp"
#include "runtime.hpp"
#include "skyline/input.hpp"
#include "skyline/skyline.hpp"
#include "sum/sum.hpp"
#include "ysb/query.hpp"

namespace headrace::detail {
namespace {

using Words = std::span<const std::int64_t>;

// Java maps at most 2 GiB at once, and a lap has 16 rows for each key.
constexpr KeyId kMostKeys = 1'000'000;

std::string text_of(const Settings& settings, const std::string& key) {
  return settings.get<std::string>(key, "");
}

void require(bool holds, const Settings& settings, const std::string& limit) {
  if (!holds) throw Unsupported("runtime=" + text_of(settings, "runtime") + " " + limit);
}

void require_one_of(const Settings& settings, const std::string& key,
                    std::initializer_list<std::string_view> values, const std::string& where = "") {
  const std::string given = text_of(settings, key);
  std::string choices;
  for (const std::string_view value : values) {
    if (value == given) return;
    choices += (choices.empty() ? "" : " or ") + std::string(value);
  }
  require(false, settings, "has no " + key + "=" + given + where + "; use " + choices);
}

std::string nexmark_query(const Settings& settings) {
  return WorkloadKeys(settings, "nexmark").choice("query");
}

void check_support(const Settings& settings) {
  const std::string workload = text_of(settings, "workload");
  if (workload == "skyline") {
    require_one_of(settings, "pattern", {"win_farm", "pane_farm"}, " for skyline");
  } else {
    require_one_of(settings, "pattern", {"key_farm"}, " for " + workload);
  }
  require(settings.sources() == 1 || workload == "sum" || workload == "ysb", settings,
          "runs " + workload + " with one source; set sources=1");
  if (workload == "sum") {
    require_one_of(settings, "aggregate", {"sum", "count", "mean", "min", "max"});
    require(!settings.find<Position>("window.gap"), settings,
            "has no session windows for sum; leave out window.gap");
  } else if (workload == "nexmark") {
    const std::string query = nexmark_query(settings);
    require(query == "q5" || query == "q7" || query == "q8", settings,
            "has no nexmark.query=" + query + "; use q5 or q7 or q8");
  } else {
    require(settings.get("window.by_time", true), settings,
            "has no count windows for " + workload + "; give window.length as a time");
  }
  const Schedule schedule(settings);
  require(!settings.get("jvm.reads_file", false) && !schedule.reads_once(), settings,
          "reads no file; leave out input.path");
  require(!schedule.seeks_sustainable_rate && !schedule.pace.speedup && !schedule.pace.trace,
          settings, "runs at rate=max or at a fixed rate; give one of those");
  require(!schedule.pace.arrivals, settings, "spaces its tuples evenly; use arrivals=even");
  require(settings.get<KeyId>("keys", 1) <= kMostKeys, settings,
          "takes at most 1M keys; use fewer");
  require(!settings.time("timeline.interval"), settings,
          "samples no timeline; leave out timeline.interval");
  require(text_of(settings, "perf.events").empty() && !settings.get("profiled", false), settings,
          "cannot be profiled, or count perf.events; use runtime=native for those");
}

/// Of the stages after the sources.
struct Replicas {
  std::size_t first = 0;  ///< 0 if there is only one stage
  std::size_t last = 1;
};

Replicas replicas_of(const Settings& settings) {
  const PatternOptions pattern = settings.pattern();
  if (pattern.pattern == "pane_farm") {
    return {.first = pattern.first_workers,
            .last = std::max(pattern.workers, pattern.second_workers)};
  }
  if (text_of(settings, "workload") == "nexmark") {
    // Both end in a window without a key.
    if (nexmark_query(settings) == "q5") return {.first = pattern.workers};
    if (nexmark_query(settings) == "q7") return {};
  }
  return {.last = pattern.workers};
}

/// The threads that tuples pass through. It has no edges, since none of them is our channel.
Plan plan_on_jvm(const Settings& settings) {
  check_support(settings);
  workload_of(settings).plan(settings);
  const Replicas replicas = replicas_of(settings);
  Plan plan;
  const auto add = [&plan](const std::string& name, std::size_t count) {
    for (std::size_t index = 0; index < count; ++index) plan.add(name + std::to_string(index), 0);
  };
  add("source", settings.sources());
  add("panes", replicas.first);
  add("windows", replicas.last);
  return plan;
}

jvm::Program program_for(const Settings& settings) {
  const Replicas replicas = replicas_of(settings);
  return {.plan = plan_on_jvm(settings),
          .arguments = {"workload=" + text_of(settings, "workload"),
                        "pattern=" + settings.pattern().pattern,
                        "workers=" + std::to_string(replicas.last),
                        "first_workers=" + std::to_string(replicas.first)}};
}

Report run_ysb_on_jvm(const Settings& settings) {
  jvm::Program program = program_for(settings);
  const AdTraffic traffic(settings);
  program.table = std::as_bytes(std::span(traffic.ads));
  program.decode = [](Words views, Batch& batch) { batch.set_tuples(views.data(), 1); };
  WindowWork work{.query = {}, .lap = lap_of(traffic), .peer = jvm::driver_for(program, settings)};
  work.query.sources = settings.sources();
  work.query.window = ysb_window(settings);
  return run_and_check(std::move(work), settings, check_of_view_counts(), std::identity{});
}

Report run_sum_on_jvm(const Settings& settings) {
  jvm::Program program = program_for(settings);
  program.arguments.push_back("aggregate=" + text_of(settings, "aggregate"));
  program.decode = [cell = Cell()](Words bits, Batch& batch) mutable {
    cell = Cell(std::bit_cast<double>(bits.front()));
    batch.set_tuples(&cell, 1);
  };
  return run_and_check_sum(sum_query(settings), settings, {}, jvm::driver_for(program, settings));
}

Report run_skyline_on_jvm(const Settings& settings) {
  jvm::Program program = program_for(settings);
  const std::size_t dimensions = PointOptions(settings).dimensions;
  program.arguments.push_back("dimensions=" + std::to_string(dimensions));
  program.arguments.push_back("passes=" + std::to_string(skyline_passes(settings)));
  // Each point is its coordinates, and then its time.
  program.decode = [dimensions, skyline = Skyline()](Words words, Batch& batch) mutable {
    skyline.clear();
    for (; words.size() > dimensions; words = words.subspan(dimensions + 1)) {
      Point& point = skyline.emplace_back(Point{.time = words[dimensions]});
      for (std::size_t d = 0; d < dimensions; ++d)
        point.values[d] = std::bit_cast<double>(words[d]);
    }
    batch.set_tuples(&skyline, 1);
  };
  return run_and_check_skyline({}, settings, {}, jvm::driver_for(program, settings));
}

/// `make` gets the start of a Nexmark result's window, and its words.
template <class Result>
auto decoder_of(Result (*make)(Nanos start, Words words)) {
  return [make, result = Result()](Words words, Batch& batch) mutable {
    result = make(batch.positions[0] + 1 - nexmark::kWindow, words);
    batch.set_tuples(&result, 1);
  };
}

Report run_nexmark_on_jvm(const Settings& settings, const Columns& columns) {
  jvm::Program program = program_for(settings);
  const std::string query = nexmark_query(settings);
  program.arguments.insert(
      program.arguments.end(),
      {"query=" + query, "persons_per_lap=" + std::to_string(nexmark::kPersonsPerLap),
       "auctions_per_lap=" + std::to_string(nexmark::kAuctionsPerLap)});
  const Nanos slide = query == "q5" ? nexmark::kSlideOfQ5 : nexmark::kWindow;
  // The origin is the start of the first window that holds time 0.
  program.window = {.axis = Axis::time,
                    .length = nexmark::kWindow,
                    .slide = slide,
                    .origin = slide - nexmark::kWindow};
  if (query == "q5") {
    program.decode = decoder_of(+[](Nanos start, Words words) {
      return nexmark::HotAuction{.start = start, .auction = words[0], .bids = words[1]};
    });
  } else if (query == "q7") {
    program.decode = decoder_of(+[](Nanos start, Words words) {
      return nexmark::HighestBid{
          .start = start, .auction = words[0], .bidder = words[2], .price = words[1]};
    });
  } else {
    program.decode = decoder_of(+[](Nanos start, Words words) {
      const auto name = std::bit_cast<nexmark::ShortText<16>>(std::array{words[1], words[2]});
      return nexmark::NewSeller{.start = start, .id = words[0], .name = std::string(name.view())};
    });
  }
  return run_application_trial(settings, columns, jvm::driver_for(program, settings));
}

Report run_on_jvm(const Settings& settings, const Columns& columns) {
  const std::string workload = text_of(settings, "workload");
  if (workload == "nexmark") return run_nexmark_on_jvm(settings, columns);
  if (workload == "sum") return run_sum_on_jvm(settings);
  return workload == "skyline" ? run_skyline_on_jvm(settings) : run_ysb_on_jvm(settings);
}

void is_on_jvm(RuntimePart& part) {
  part.trait("on_jvm");
  // The keys of channels need no mention, since a plan on the JVM has none of ours.
  part.ignored_keys = {"batch", "chain", "evaluation", "fusion", "inner_fusion", "ordered", "pin"};
}

}  // namespace

HEADRACE_RUNTIME(flink) {
  part.description = "Apache Flink, for ysb, sum, skyline, and nexmark's q5, q7 and q8.";
  is_on_jvm(part);
  part.workload_for = [](const Settings& settings) {
    require_one_of(settings, "workload", {"ysb", "sum", "skyline", "nexmark"});
    return Workload{plan_on_jvm, run_on_jvm};
  };
}

HEADRACE_RUNTIME(storm) {
  part.description = "Apache Storm, for ysb.";
  is_on_jvm(part);
  part.workload_for = [](const Settings& settings) {
    require_one_of(settings, "workload", {"ysb"});
    return Workload{plan_on_jvm, run_on_jvm};
  };
}

}  // namespace headrace::detail
