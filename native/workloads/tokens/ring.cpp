#include "tokens/ring.hpp"

#include <algorithm>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "tokens/tokens.hpp"
#include "trial/stream_trial.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kTokenBytes = 8;
using RingToken = Token<kTokenBytes>;

// A step of the work is a multiplication and then an addition, which need each other's results.
constexpr std::uint64_t kFactor = 6364136223846793005ULL;
constexpr std::uint64_t kTerm = 1442695040888963407ULL;
constexpr long long kCyclesPerStep = 4;

std::uint64_t steps_of(const Settings& settings) {
  const auto cycles = WorkloadKeys(settings, "ring").count<long long>("cycles");
  return static_cast<std::uint64_t>((cycles + kCyclesPerStep - 1) / kCyclesPerStep);
}

class Stage final : public Node {
 public:
  explicit Stage(std::uint64_t steps) : steps_(steps) {}

  void process(const Batch& batch) override {
    tokens_.clear();
    std::uint64_t nothing = 0;
    for (const RingToken& token : batch.tuples_as<RingToken>()) {
      std::uint64_t value = token.words[0] + nothing;
      for (std::uint64_t step = 0; step < steps_; ++step) {
        value = value * kFactor + kTerm;
        asm("" : "+r"(value));
      }
      // The next token waits for this one, or the processor would work on both at once.
      nothing = value;
      asm("" : "+r"(nothing));
      nothing -= value;
      tokens_.push_back({value});
    }
    Batch worked = batch;
    worked.set_tuples(tokens_.data(), tokens_.size());
    out().send(worked);
  }

 private:
  std::uint64_t steps_;
  std::vector<RingToken> tokens_;
};

/// What the sink, on the source's thread, has taken back.
struct Returns {
  Receipt receipt;
  std::uint64_t messages = 0;
};

/// Keeps so few messages in the ring that its channels can never all be too full to go on.
class Gate final : public Node {
 public:
  Gate(const Returns& returns, std::uint64_t most_in_flight)
      : returns_(returns), most_in_flight_(most_in_flight) {}

  void process(const Batch& batch) override {
    wait_for_fewer_than(most_in_flight_);
    ++sent_;
    out().send(batch);
  }

  /// The barrier follows the last token, and must itself come round.
  void on_barrier() override {
    wait_for_fewer_than(1);
    out().barrier();
    out().take_feedback();
  }

 private:
  void wait_for_fewer_than(std::uint64_t messages) {
    while (sent_ - returns_.messages >= messages) out().take_feedback();
  }

  const Returns& returns_;
  std::uint64_t most_in_flight_;
  std::uint64_t sent_ = 0;
};

StreamGraph ring_of(const Settings& settings, Returns& returns) {
  StreamGraph graph(settings);
  const Schedule schedule(settings);
  if (!schedule.pace.is_flat_out() || schedule.seeks_sustainable_rate) {
    throw Unsupported(
        "a ring's source also collects, so it cannot sleep between tuples; use rate=max");
  }
  const RunOptions options = settings.run();
  if (options.allocator_part().has("in_channel")) {
    throw Unsupported("a ring counts its messages, so its tokens cannot go in slots; use slab");
  }
  const std::size_t stages = settings.workers();
  // A sender that waits for room has over a quarter of the capacity in its channel.
  const std::uint64_t most_in_flight =
      (stages + 1) * std::max<std::size_t>(options.capacity / 4, 1);
  const NodeId source = graph.add_source(options.batch);
  const NodeId gate = graph.add("gate", [&returns, most_in_flight] {
    return std::make_unique<Gate>(returns, most_in_flight);
  });
  std::vector<Block> nodes{Block::of(source), Block::of(gate)};
  for (std::size_t stage = 0; stage < stages; ++stage) {
    nodes.push_back(
        Block::of(graph.add("stage" + std::to_string(stage), [steps = steps_of(settings)] {
          return std::make_unique<Stage>(steps);
        })));
  }
  const NodeId sink = graph.add_sink("sink", [&returns](const Batch& batch) {
    returns.receipt.add_all<kTokenBytes>(batch);
    ++returns.messages;
  });
  nodes.push_back(Block::of(sink));
  graph.plan.pipeline(nodes);
  graph.plan.fuse_into_senders(gate);
  graph.plan.close_loop(sink, source);
  return graph;
}

/// All the steps together are one multiplication and one addition, found by repeated squaring.
Receipt expected_receipt(const TokenLap<kTokenBytes>& tokens, std::uint64_t sent,
                         std::uint64_t steps) {
  std::uint64_t factor = 1;
  std::uint64_t term = 0;
  for (std::uint64_t power = kFactor, sum = kTerm; steps != 0; steps /= 2) {
    if (steps % 2 != 0) {
      factor *= power;
      term = term * power + sum;
    }
    sum += sum * power;
    power *= power;
  }
  Receipt receipt;
  for (std::uint64_t token = 0; token < sent; ++token) {
    receipt.add(tokens.sum_at(token) * factor + term);
  }
  return receipt;
}

}  // namespace

Plan plan_ring(const Settings& settings) {
  Returns returns;
  return ring_of(settings, returns).plan;
}

Report run_ring(const Settings& settings, const Columns& /*columns*/) {
  const TokenLap<kTokenBytes> tokens(settings.seed());
  Returns returns;
  Lap lap = tokens.lap();
  lap.graph_sends_singly = false;  // The gate takes each call for one message.
  const StreamTrial trial(ring_of(settings, returns), lap, settings);
  const std::size_t stages = settings.workers();
  Report report = trial.report(returns.receipt.difference_from(
      expected_receipt(tokens, trial.tuples_sent(), stages * steps_of(settings)), "the sink"));
  report.set("hops_per_s", std::get<double>(report.columns.at("throughput_per_s")) *
                               static_cast<double>(stages + 1));
  return report;
}

}  // namespace headrace::detail
