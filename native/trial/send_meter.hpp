#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "headrace/platform/clock.hpp"
#include "trial/sampler.hpp"

namespace headrace::detail {

/// Tells a paced source's own CPU time from what its thread spends in sends, which is the graph's:
/// the nodes that are chained to it, and the sending ends of channels.
///
/// A read of the thread's CPU clock is a system call, and costs more than a light send. So sends
/// are timed by the wall clock, and the CPU clock only shows for how long the thread did not run.
class SendMeter {
 public:
  /// Each kind is sampled by itself, so that rare and costly sends are not lost among the others.
  enum class Kind : std::uint8_t { plain, run_of_singles, firing };

  /// Only for the thread that makes it. Under `slow` work every send is timed.
  explicit SendMeter(bool slow);

  template <class Send>
  void time(Kind kind, const Send& send) {
    Series& series = series_[static_cast<std::size_t>(kind)];
    if (!series.sampler.pick()) [[likely]] {
      send();
      prepare(series);
      return;
    }
    if (!is_marked_) mark();
    const Nanos start = now();
    send();
    const Nanos end = now();
    add(series, start, end, now());
  }

  /// To be called after a wait in which the thread may have left its CPU.
  void expect_send() noexcept { prepare(series_.front()); }

  /// The thread's CPU time since this was made, without that of the sends.
  [[nodiscard]] Nanos own_cpu() const noexcept;

 private:
  struct Series {
    Sampler sampler{1};  // not in step with the one that picks batches to stamp
    Nanos since = 0;
    std::uint64_t sends = 0;    // since then
    std::uint64_t samples = 0;  // likewise
  };

  /// Marking ahead of a timed send keeps the system call out of that one's latency.
  void prepare(const Series& series) noexcept {
    is_marked_ = false;
    if (series.sampler.until_next() == 1) mark();
  }

  void mark() noexcept;

  /// From `end` to `again` is what a read of the clock takes.
  void add(Series& series, Nanos start, Nanos end, Nanos again) noexcept;

  const bool slow_;
  const Nanos cpu_at_start_ = thread_cpu_time();
  std::array<Series, 3> series_;
  Nanos in_sends_ = 0;
  Nanos marked_at_ = 0;
  Nanos off_cpu_ = 0;       // the wall clock less the CPU clock, at the latest mark
  bool is_marked_ = false;  // since then there was no long wait, and no send but short timed ones
};

}  // namespace headrace::detail
