#include "tokens/multicast.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "headrace/platform/arguments.hpp"
#include "tokens/tokens.hpp"
#include "trial/stream_trial.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kTokenBytes = 64;

/// Runs of `turn` tokens go to `size` neighbouring workers, each run starting where the last ended.
struct Groups {
  explicit Groups(const Settings& settings)
      : workers(settings.workers()),
        size(WorkloadKeys(settings, "multicast").find_count("group").value_or(workers)),
        turn(settings.run().batch) {
    if (size > workers) throw Unsupported("multicast.group is larger than workers");
  }

  std::size_t workers;
  std::size_t size;
  std::size_t turn;
};

class Broadcaster final : public Node {
 public:
  explicit Broadcaster(std::size_t workers) : lanes_(workers) {
    std::iota(lanes_.begin(), lanes_.end(), 0);
  }

  void process(const Batch& batch) override { out().multicast(batch, lanes_); }

 private:
  std::vector<LaneIndex> lanes_;
};

class GroupEmitter final : public Node {
 public:
  explicit GroupEmitter(const Groups& groups) : groups_(groups), left_in_turn_(groups.turn) {
    for (std::size_t lane = 0; lane < 2 * groups.workers; ++lane) {
      lanes_.push_back(static_cast<LaneIndex>(lane % groups.workers));
    }
  }

  void process(const Batch& batch) override {
    if (batch.size <= left_in_turn_) [[likely]] {
      send(batch);
    } else {
      send_across_turns(batch);
    }
  }

 private:
  [[gnu::noinline]] void send_across_turns(const Batch& batch) {
    for (std::size_t first = 0; first < batch.size;) {
      const Batch part = batch.slice(first, std::min(left_in_turn_, batch.size - first));
      send(part);
      first += part.size;
    }
  }

  void send(const Batch& batch) {
    const auto group = std::span(lanes_).subspan(first_, groups_.size);
    left_in_turn_ -= batch.size;
    if (left_in_turn_ == 0) {
      left_in_turn_ = groups_.turn;
      first_ = lanes_[first_ + groups_.size];
    }
    out().multicast(batch, group);
  }

  const Groups groups_;
  std::vector<LaneIndex> lanes_;  // twice over, so that every group is one span
  std::size_t first_ = 0;
  std::size_t left_in_turn_;
};

StreamGraph graph_of(const Settings& settings, const Groups& groups,
                     std::vector<Receipt>& receipts) {
  StreamGraph graph(settings);
  const NodeId source = graph.add_source(groups.turn);
  const NodeId emitter = graph.add("emitter", [groups]() -> NodePtr {
    if (groups.size == groups.workers) return std::make_unique<Broadcaster>(groups.workers);
    return std::make_unique<GroupEmitter>(groups);
  });
  receipts.resize(groups.workers);
  std::vector<NodeId> workers;
  workers.reserve(receipts.size());
  for (Receipt& receipt : receipts) {
    workers.push_back(
        graph.add_sink("worker" + std::to_string(workers.size()),
                       [&receipt](const Batch& batch) { receipt.add_all<kTokenBytes>(batch); }));
  }
  graph.plan.pipeline({Block::of(source), Block::of(emitter), {workers, workers}});
  if (settings.chain()) graph.plan.fuse_into_senders(emitter);
  return graph;
}

std::string fault_in(const std::vector<Receipt>& receipts, const TokenLap<kTokenBytes>& tokens,
                     std::uint64_t sent, const Groups& groups) {
  const bool all_get_all = groups.size == groups.workers;
  std::vector<Receipt> expected(groups.workers, all_get_all ? tokens.receipt_of(sent) : Receipt{});
  std::size_t worker = 0;
  for (std::uint64_t first = 0; !all_get_all && first < sent; first += groups.turn) {
    const std::uint64_t end = std::min<std::uint64_t>(first + groups.turn, sent);
    for (std::size_t member = 0; member < groups.size; ++member) {
      for (std::uint64_t token = first; token < end; ++token) {
        expected[worker].add(tokens.sum_at(token));
      }
      if (++worker == groups.workers) worker = 0;
    }
  }
  for (worker = 0; worker < groups.workers; ++worker) {
    std::string fault =
        receipts[worker].difference_from(expected[worker], "worker " + std::to_string(worker));
    if (!fault.empty()) return fault;
  }
  return "";
}

}  // namespace

Plan plan_multicast(const Settings& settings) {
  std::vector<Receipt> receipts;
  return graph_of(settings, Groups(settings), receipts).plan;
}

Report run_multicast(const Settings& settings, const Columns& /*columns*/) {
  const Groups groups(settings);
  const TokenLap<kTokenBytes> tokens(settings.seed());
  std::vector<Receipt> receipts;
  const StreamTrial trial(graph_of(settings, groups, receipts), tokens.lap(), settings);
  return trial.report(fault_in(receipts, tokens, trial.tuples_sent(), groups));
}

}  // namespace headrace::detail
