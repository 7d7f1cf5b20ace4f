#include "application/replay.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "trial/looped_input.hpp"

namespace headrace::detail {

class Replay::Source final : public Node {
 public:
  Source(const Lap& lap, std::size_t index, std::size_t block, const Leg& first)
      : input_(lap, {}, 0), index_(index), block_(block), first_(first) {}

  void generate() override {
    input_.feed(out(), block_);
    for (const Leg* leg = &first_;; leg = leg->next) {
      out().sleep_until(leg->ordered);
      if (leg->tuples.empty()) return;
      for (const std::uint64_t tuples = leg->tuples[index_]; input_.position() < tuples;) {
        out().send(input_.next(std::min<std::uint64_t>(block_, tuples - input_.position())));
      }
      out().barrier();
    }
  }

 private:
  LoopedInput input_;
  std::size_t index_;
  std::size_t block_;
  const Leg& first_;
};

class Replay::Sink final : public Node {
 public:
  Sink(const ResultTaker& take, Leg& first) : take_(take), leg_(&first) {}

  void process(const Batch& batch) override { take_(batch); }
  void on_barrier() override { std::exchange(leg_, leg_->next)->drained.set(); }

 private:
  const ResultTaker& take_;
  Leg* leg_;
};

Replay::Replay(BuiltApplication& application, std::span<const Lap> laps, const ResultTaker& take)
    : plan_(plan_of(application, laps, take)) {}

GraphPlan Replay::plan_of(BuiltApplication& application, std::span<const Lap> laps,
                          const ResultTaker& take) {
  GraphSettings how;
  how.pattern.pattern = "seq";
  how.run.pin = "none";
  how.late_rows = &late_rows_;
  Leg& first = legs_.front();
  const auto source = [laps, &first](std::size_t index, std::size_t block) -> NodePtr {
    if (index >= laps.size() || laps[index].rows() == 0) return std::make_unique<Node>();
    return std::make_unique<Source>(laps[index], index, block, first);
  };
  const auto sink = [&take, &first](std::size_t /*copy*/) -> NodePtr {
    return std::make_unique<Sink>(take, first);
  };
  return application.plan(how, source, {sink});
}

void Replay::send_up_to(std::vector<std::uint64_t> tuples) {
  constexpr Nanos kLookForFailure = 10 * kMillisecond;
  Leg& leg = legs_.back();
  leg.tuples = std::move(tuples);
  leg.next = &legs_.emplace_back();
  leg.ordered.set();
  while (!leg.drained.wait_until(now() + kLookForFailure)) {
    if (runner_.wait_until(0)) runner_.join();
  }
}

std::uint64_t Replay::end() {
  legs_.back().ordered.set();
  runner_.join();
  return late_rows_;
}

}  // namespace headrace::detail
