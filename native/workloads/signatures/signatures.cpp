#include "signatures/signatures.hpp"

#include <array>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "headrace/platform/cpu.hpp"
#include "packets/flow_farm.hpp"
#include "packets/traffic.hpp"
#include "signatures/findings.hpp"
#include "signatures/inspector.hpp"
#include "signatures/signature_list.hpp"
#include "signatures/web_traffic.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

constexpr double kSlowestCompiledPerSecond = 1000;

/// About 18,000 packets and 13 MB.
constexpr std::size_t kConnections = 400;

using MakeMatcher = std::unique_ptr<Matcher> (*)(const Signatures&);

constexpr auto kMatchers = std::to_array<Named<MakeMatcher>>({
    {"aho_corasick", make_aho_corasick},
    {"hyperscan", make_hyperscan},
});

/// The workload's own keys. Making one checks them.
struct Options {
  explicit Options(const Settings& settings)
      : count(WorkloadKeys(settings, "signatures").count("count")),
        make_matcher(find_named(kMatchers, "signatures.matcher",
                                WorkloadKeys(settings, "signatures").choice("matcher"))),
        service_time(WorkloadKeys(settings, "signatures").time("service_time")) {}

  std::size_t count;
  MakeMatcher make_matcher;
  Nanos service_time;
};

/// Sends the findings of each packet.
class ScanWorker final : public Node {
 public:
  ScanWorker(const Matcher& matcher, const Signatures& signatures, Nanos service_time)
      : inspector_(matcher, signatures), service_time_(service_time) {}

  void process(const Batch& batch) override {
    const Nanos served_by = service_time_ > 0 ? now() + (service_time_ * batch.size) : 0;
    findings_.clear();
    for (const Packet& packet : batch.tuples_as<Packet>()) {
      findings_.push_back(Findings::in_packet(packet.row, inspector_.inspect(packet)));
    }
    while (service_time_ > 0 && now() < served_by) {
    }
    Batch results = batch;
    results.set_tuples(findings_.data(), findings_.size());
    out().send(results);
  }

 private:
  Inspector inspector_;
  const Nanos service_time_;
  std::vector<Findings> findings_;
};

struct alignas(kFalseSharingRange) SinkTotal {
  Findings findings;
};

/// `matcher` is null if the graph is not to run.
FlowFarm farm_of(const Matcher* matcher, const Signatures& signatures, Nanos service_time,
                 std::deque<SinkTotal>& totals) {
  return {.worker_name = "scanner",
          .make_worker =
              [matcher, &signatures, service_time] {
                return std::make_unique<ScanWorker>(*matcher, signatures, service_time);
              },
          .make_taker = [&totals]() -> ResultTaker {
            return [&total = totals.emplace_back().findings](const Batch& batch) {
              for (const Findings& findings : batch.tuples_as<Findings>()) total.add(findings);
            };
          }};
}

}  // namespace

Plan plan_signatures(const Settings& settings) {
  const Options options(settings);
  std::deque<SinkTotal> totals;
  return graph_of(farm_of(nullptr, {}, options.service_time, totals), settings).plan;
}

Report run_signatures(const Settings& settings, const Columns& columns) {
  const Options options(settings);
  const auto list = columns.get<std::uint8_t>("signatures");
  const Signatures signatures =
      list.empty() ? generate_signatures(options.count, settings.seed()) : unpack_signatures(list);
  const bool is_generated = columns.get<FrameRecord>("frames").empty();
  WebTraffic web =
      generate_web_traffic(signatures, is_generated ? kConnections : 0, settings.seed());
  const Traffic traffic = is_generated ? Traffic(std::move(web.frames)) : Traffic(columns);
  const auto matcher = options.make_matcher(signatures);

  std::deque<SinkTotal> totals;
  const StreamTrial trial(
      graph_of(farm_of(matcher.get(), signatures, options.service_time, totals), settings),
      traffic.lap(), settings);
  Findings found;
  for (const SinkTotal& total : totals) found.add(total.findings);

  const ExpectedFindings expected(traffic.packets(), trial.tuples_sent(), signatures, web.planted);
  Report report = trial.report(expected.fault_in(found));
  const auto count = [&](const char* column) {
    return static_cast<std::uint64_t>(std::get<std::int64_t>(report.columns.at(column)));
  };
  const std::uint64_t untimed = count("warmup_tuples");
  report.set("matches", expected.in_first(untimed + count("tuples_in")).matches -
                            expected.in_first(untimed).matches);
  return report;
}

HEADRACE_WORKLOAD(signatures) {
  part.description = "Scans the HTTP payloads of packets for byte signatures, in a farm by flow.";
  part.is_stream({plan_signatures, run_signatures});
  part.effort = [](const Settings& settings) {
    return Effort{.set_up_s =
                      static_cast<double>(Options(settings).count) / kSlowestCompiledPerSecond};
  };
  part.trait("reads_files");
  part.trait("reads_captures");
  part.count("count", 1, 1'000'000, "How many signatures to generate.")
      .by_default(2000)
      .unless("signatures.path")
      .trait("excludes", "signatures.path");
  part.text("path",
            "A list to use in place of generated signatures: a line of hex digits for each.")
      .trait("names_input")
      .trait("excludes", "signatures.count");
  part.choice("matcher", names_in(kMatchers),
              "The search: built in, or by Hyperscan or Vectorscan where one is installed.")
      .by_default("aho_corasick")
      .trait("keeps_work");
  part.time("service_time", 0, 10 * kMillisecond,
            "The least time that a worker takes for a packet. It stays busy for what the search "
            "leaves of that, as a slower matcher would.")
      .by_default(0);
  part.columns = {{"matches", "work", "Matches", "", "count",
                   "Occurrences of signatures in the tuples in.", "late_tuples"}};
}

}  // namespace headrace::detail
