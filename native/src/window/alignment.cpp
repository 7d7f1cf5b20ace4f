#include "headrace/window/alignment.hpp"

#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace headrace::detail {
namespace {

/// A slice of time takes about the memory of this many rows, however few it has.
constexpr std::size_t kRowsPerWatermark = 16;

constexpr Nanos kNapOfLeader = 100 * kMicrosecond;

/// A source that has not moved for this long is idle, and may even be waiting for us.
constexpr Nanos kPatienceOfLeader = 200 * kMillisecond;

class Aligner final : public Node {
 public:
  Aligner(std::shared_ptr<AlignedSources> sources, std::size_t own, std::size_t stride)
      : sources_(std::move(sources)),
        own_((*sources_)[own]),
        stride_(stride),
        idle_at_(sources_->size()) {}

  void process(const Batch& batch) override {
    const Position time = batch.positions[batch.size - 1];
    reach(time);
    out().send(batch);
    rows_ += batch.size;
    if (rows_ < stride_) return;
    // The source that is furthest behind has passed no checkpoint that another has not.
    for (std::size_t source = 0; source < sources_->size(); ++source) await(source);
    checkpoint_ = time;
    rows_ = 0;
  }

  void on_watermark(Position time, Stamp stamp) override {
    reach(time);
    rows_ += kRowsPerWatermark;
    Node::on_watermark(time, stamp);
  }

  void on_barrier() override {
    own_.barriers.store(++barriers_, kRelaxed);
    Node::on_barrier();
  }

  void finish() override {
    reach(std::numeric_limits<Position>::max());
    Node::finish();
  }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  void reach(Position time) noexcept {
    if (time > own_.time.load(kRelaxed)) own_.time.store(time, kRelaxed);
  }

  /// One that is at a barrier sends no more until we have reached it too.
  void await(std::size_t source) {
    const SourceProgress& other = (*sources_)[source];
    if (&other == &own_) return;
    std::optional<Position> seen;
    Nanos seen_at = 0;
    while (other.barriers.load(kRelaxed) <= barriers_) {
      const Position time = other.time.load(kRelaxed);
      if (time >= checkpoint_ || time == idle_at_[source]) return;
      if (std::exchange(seen, time) != time) seen_at = now();
      if (now() - seen_at > kPatienceOfLeader) idle_at_[source] = time;
      out().sleep_until(now() + kNapOfLeader);
    }
  }

  const std::shared_ptr<AlignedSources> sources_;
  SourceProgress& own_;
  const std::size_t stride_;
  std::vector<std::optional<Position>> idle_at_;
  Position checkpoint_ = kBeforeAll;
  std::size_t rows_ = 0;
  std::uint64_t barriers_ = 0;
};

}  // namespace

NodePtr make_aligner(std::shared_ptr<AlignedSources> sources, std::size_t own, std::size_t stride) {
  return std::make_unique<Aligner>(std::move(sources), own, stride);
}

}  // namespace headrace::detail
