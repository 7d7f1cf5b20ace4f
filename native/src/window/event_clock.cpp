#include "headrace/window/event_clock.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace headrace::detail {
namespace {

/// A watermark also goes out after this many rows, so that a long slide does not make a sorter
/// keep all of its rows.
constexpr std::size_t kMostRowsBetweenWatermarks = std::size_t{1} << 16;

class EventClock final : public Node {
 public:
  EventClock(ClockTask task, std::atomic<std::uint64_t>& late_rows)
      : all_windows_(std::move(task.windows)),
        lateness_(task.lateness),
        widest_time_(std::numeric_limits<Position>::max() - task.headroom),
        keeps_row_stamps_(task.keeps_row_stamps),
        all_late_rows_(late_rows),
        latest_(-widest_time_) {}

  void process(const Batch& batch) override {
    if (batch.stamps == nullptr) {
      admit(batch);
      return;
    }
    // Latency runs from the very tuple that fires a window. Its watermark goes ahead of it, so that
    // all keys' windows close at once.
    std::size_t first = 0;
    for (std::size_t row = 0; row < batch.size; ++row) {
      if (watermark_at(batch.positions[row]) < next_end_) continue;
      if (row != first) admit(part_of(batch, first, row));
      latest_ = std::max(latest_, checked(batch.positions[row]));
      send_watermark(batch.stamps[row]);
      first = row;
    }
    admit(part_of(batch, first, batch.size));
  }

  void on_watermark(Position time, Stamp stamp) override {
    latest_ = std::max(latest_, std::min(time, widest_time_));
    if (watermark_at(latest_) > sent_) send_watermark(stamp);
  }

  /// So what has come out by a barrier follows from the rows alone, however they were batched.
  void on_barrier() override {
    if (watermark_at(latest_) > sent_) send_watermark({});
    report_late_rows();
    Node::on_barrier();
  }

  void finish() override {
    report_late_rows();
    Node::finish();
  }

 private:
  [[nodiscard]] Position watermark_at(Position latest) const noexcept {
    return std::max(latest, lateness_ - widest_time_) - lateness_;
  }

  [[nodiscard]] Batch part_of(const Batch& batch, std::size_t first,
                              std::size_t end) const noexcept {
    Batch part = batch.slice(first, end - first);
    part.stamp = batch.stamps[end - 1];
    if (!keeps_row_stamps_) part.stamps = nullptr;
    return part;
  }

  void admit(const Batch& batch) {
    const std::span times(batch.positions, batch.size);
    if (times.front() >= latest_ && is_sorted(times)) {
      latest_ = checked(times.back());
      out().send(batch);
    } else {
      send_timely_rows(batch);
    }
    rows_since_watermark_ += batch.size;
    if (watermark_at(latest_) >= next_end_ || rows_since_watermark_ >= kMostRowsBetweenWatermarks) {
      send_watermark(batch.stamp);
    }
  }

  void send_watermark(Stamp stamp) {
    sent_ = watermark_at(latest_);
    next_end_ = std::numeric_limits<Position>::max();
    for (const Windows& windows : all_windows_) {
      next_end_ = std::min(next_end_, windows.first_start(0, sent_) + windows.length());
    }
    rows_since_watermark_ = 0;
    out().watermark(sent_, stamp);
  }

  /// Without an early exit, the loop has no branch to miss.
  static bool is_sorted(std::span<const Position> times) noexcept {
    std::size_t descents = 0;
    for (std::size_t row = 1; row < times.size(); ++row)
      descents += times[row] < times[row - 1] ? 1 : 0;
    return descents == 0;
  }

  void send_timely_rows(const Batch& batch) {
    if (timely_.size() < batch.size) timely_.resize(batch.size);
    std::size_t kept = 0;
    Position latest = latest_;
    for (RowIndex row = 0; row < batch.size; ++row) {
      const Position time = checked(batch.positions[row]);
      latest = std::max(latest, time);
      timely_[kept] = row;
      kept += time >= watermark_at(latest) ? 1 : 0;
    }
    latest_ = latest;
    late_rows_ += batch.size - kept;
    if (kept == batch.size) {
      out().send(batch);
    } else {
      out().send_rows(batch, std::span(timely_).first(kept));
    }
  }

  [[nodiscard]] Position checked(Position time) const {
    if (time >= -widest_time_ && time <= widest_time_) return time;
    throw std::overflow_error("the time " + std::to_string(time) +
                              " is too near the limit of 64-bit integers for its windows' bounds");
  }

  void report_late_rows() noexcept { all_late_rows_ += std::exchange(late_rows_, 0); }

  const std::vector<Windows> all_windows_;
  const Position lateness_;
  const Position widest_time_;
  const bool keeps_row_stamps_;
  std::atomic<std::uint64_t>& all_late_rows_;
  Position latest_;
  Position sent_ = -widest_time_;
  Position next_end_ = kBeforeAll;
  std::size_t rows_since_watermark_ = 0;
  std::uint64_t late_rows_ = 0;
  std::vector<RowIndex> timely_;
};

}  // namespace

NodePtr make_event_clock(ClockTask task, std::atomic<std::uint64_t>& late_rows) {
  return std::make_unique<EventClock>(std::move(task), late_rows);
}

}  // namespace headrace::detail
