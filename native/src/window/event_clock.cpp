#include "headrace/window/event_clock.hpp"

#include <span>
#include <utility>
#include <vector>

namespace headrace::detail {
namespace {

/// A watermark also goes out after this many rows, so that a long slide does not make a sorter
/// keep all of its rows.
constexpr std::size_t kMostRowsBetweenWatermarks = std::size_t{1} << 16;

class EventClock final : public Node {
 public:
  explicit EventClock(ClockTask task)
      : keeps_row_stamps_(task.keeps_row_stamps), time_(std::move(task)) {}

  void process(const Batch& batch) override {
    if (batch.stamps == nullptr) {
      admit(batch);
      return;
    }
    // Latency runs from the very tuple that fires a window. Its watermark goes ahead of it, so that
    // all keys' windows close at once.
    std::size_t first = 0;
    for (std::size_t row = 0; row < batch.size; ++row) {
      if (batch.positions[row] < time_.quiet_until()) continue;
      if (row != first) admit(part_of(batch, first, row));
      time_.reach(batch.positions[row]);
      send_watermark(batch.stamps[row]);
      first = row;
    }
    admit(part_of(batch, first, batch.size));
  }

  void on_watermark(Position time, Stamp stamp) override {
    time_.reach(time);
    if (time_.has_advanced()) send_watermark(stamp);
  }

  /// So what has come out by a barrier follows from the rows alone, however they were batched.
  void on_barrier() override {
    if (time_.has_advanced()) send_watermark({});
    time_.report_late_rows();
    Node::on_barrier();
  }

  void finish() override {
    time_.report_late_rows();
    Node::finish();
  }

 private:
  [[nodiscard]] Batch part_of(const Batch& batch, std::size_t first,
                              std::size_t end) const noexcept {
    Batch part = batch.slice(first, end - first);
    part.stamp = batch.stamps[end - 1];
    if (!keeps_row_stamps_) part.stamps = nullptr;
    return part;
  }

  void admit(const Batch& batch) {
    const std::span times(batch.positions, batch.size);
    if (times.front() >= time_.latest() && is_sorted(times)) {
      time_.admit(times.back());
      out().send(batch);
    } else {
      send_timely_rows(batch);
    }
    rows_since_watermark_ += batch.size;
    if (time_.has_ended_a_window() || rows_since_watermark_ >= kMostRowsBetweenWatermarks) {
      send_watermark(batch.stamp);
    }
  }

  void send_watermark(Stamp stamp) {
    rows_since_watermark_ = 0;
    out().watermark(time_.take_watermark(), stamp);
  }

  /// Unlike comparisons, differences are vector code on any CPU. Those from the first time rule out
  /// one that has wrapped around. Times that span more than 2^63 pass as not sorted.
  static bool is_sorted(std::span<const Position> times) noexcept {
    const auto at = [times](std::size_t row) { return static_cast<std::uint64_t>(times[row]); };
    std::uint64_t differences = 0;
    for (std::size_t row = 1; row < times.size(); ++row)
      differences |= (at(row) - at(row - 1)) | (at(row) - at(0));
    return differences >> 63 == 0 && times.front() <= times.back();
  }

  [[gnu::noinline]] void send_timely_rows(const Batch& batch) {
    if (timely_.size() < batch.size) timely_.resize(batch.size);
    std::size_t kept = 0;
    for (RowIndex row = 0; row < batch.size; ++row) {
      timely_[kept] = row;
      kept += time_.admit(batch.positions[row]) ? 1 : 0;
    }
    if (kept == batch.size) {
      out().send(batch);
    } else {
      out().send_rows(batch, std::span(timely_).first(kept));
    }
  }

  const bool keeps_row_stamps_;
  EventTime time_;
  std::size_t rows_since_watermark_ = 0;
  std::vector<RowIndex> timely_;
};

}  // namespace

NodePtr make_event_clock(ClockTask task) { return std::make_unique<EventClock>(std::move(task)); }

}  // namespace headrace::detail
