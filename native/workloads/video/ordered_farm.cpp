#include "video/ordered_farm.hpp"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

namespace headrace::detail {
namespace {

/// Far shorter than the workers take over half a ring.
constexpr Nanos kNap = 100 * kMicrosecond;
constexpr Nanos kSpinBetweenYields = 5 * kMicrosecond;

class FrameEmitter final : public Node {
 public:
  FrameEmitter(const FrameRing& ring, std::size_t turn, const RunOptions& options)
      : ring_(ring),
        spins_(options.wait_part().has("never_sleeps")),
        yields_(options.spinner_yields(true).value_or(false)),
        tickets_(turn) {}

  void process(const Batch& batch) override {
    const auto frames = batch.tuples_as<const RgbFrame*>();
    for (std::size_t first = 0; first < frames.size();) {
      const std::size_t count = std::min(tickets_.size(), frames.size() - first);
      if (next_ + count > limit_) [[unlikely]] {
        wait_for_half_the_ring();
      }
      Batch turn = batch.slice(first, count);
      for (std::size_t row = 0; row < count; ++row) tickets_[row] = {next_++, frames[first++]};
      turn.set_tuples(tickets_.data(), count);
      out().send(turn, lane_);
      if (++lane_ == out().lanes()) lane_ = 0;
    }
  }

 private:
  void wait_for_half_the_ring() {
    for (limit_ = ring_.limit(); limit_ < next_ + FrameRing::kFrames / 2; limit_ = ring_.limit()) {
      if (spins_) {
        out().spin_until(now() + kSpinBetweenYields);
        if (yields_) std::this_thread::yield();
      } else {
        out().sleep_until(now() + kNap);
      }
    }
  }

  const FrameRing& ring_;
  const bool spins_;
  const bool yields_;
  std::vector<FrameTicket> tickets_;
  std::uint64_t next_ = 0;
  std::uint64_t limit_ = 0;
  LaneIndex lane_ = 0;
};

class GreyWorker final : public Node {
 public:
  explicit GreyWorker(FrameRing& ring) : ring_(ring) {}

  void process(const Batch& batch) override {
    for (const FrameTicket& ticket : batch.tuples_as<FrameTicket>()) {
      convert_to_grey(*ticket.frame, ring_[ticket.number], isa_);
    }
    out().send(batch);
  }

 private:
  FrameRing& ring_;
  const VectorIsa isa_ = best_vector_isa();
};

class FrameCollector final : public Node {
 public:
  void process(const Batch& batch) override {
    const auto tickets = batch.tuples_as<FrameTicket>();
    if (tickets.front().number != next_) return hold(batch);
    next_ += tickets.size();
    out().send(batch);
    while (const std::size_t count = std::exchange(run_lengths_[next_ % FrameRing::kFrames], 0)) {
      send_held(count);
    }
  }

 private:
  void hold(const Batch& batch) {
    const auto tickets = batch.tuples_as<FrameTicket>();
    for (std::size_t row = 0; row < tickets.size(); ++row) {
      const std::size_t place = tickets.front().number % FrameRing::kFrames + row;
      held_[place] = tickets[row];
      stamps_[place] = batch.stamp_at(row);
    }
    run_lengths_[tickets.front().number % FrameRing::kFrames] = batch.size;
  }

  void send_held(std::size_t count) {
    const std::size_t place = next_ % FrameRing::kFrames;
    // The sampled rows of a batch are all of them, or none.
    Batch run{.stamps = stamps_[place] ? &stamps_[place] : nullptr};
    run.set_tuples(&held_[place], count);
    next_ += count;
    out().send(run);
  }

  std::uint64_t next_ = 0;
  std::vector<std::uint32_t> run_lengths_ = std::vector<std::uint32_t>(FrameRing::kFrames);
  // Longer than the ring, so that a run which wraps around it stays in one piece.
  std::vector<FrameTicket> held_{2 * FrameRing::kFrames};
  std::vector<Stamp> stamps_{2 * FrameRing::kFrames};
};

}  // namespace

std::size_t frames_per_turn(std::size_t batch, std::size_t workers) noexcept {
  return std::clamp<std::size_t>(FrameRing::kFrames / (2 * workers), 1, batch);
}

NodePtr make_frame_emitter(const FrameRing& ring, std::size_t turn, const RunOptions& options) {
  return std::make_unique<FrameEmitter>(ring, turn, options);
}

NodePtr make_grey_worker(FrameRing& ring) { return std::make_unique<GreyWorker>(ring); }

NodePtr make_frame_collector() { return std::make_unique<FrameCollector>(); }

}  // namespace headrace::detail
