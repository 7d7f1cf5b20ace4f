#include "trial/send_meter.hpp"

#include <algorithm>

namespace headrace::detail {
namespace {

/// A sample takes up to 1.3 µs on a virtual machine, so two series stay near 1% of the time.
constexpr Nanos kTimePerSample = 250 * kMicrosecond;

/// Enough to span the pauses between bursts, and between the sends that fire windows.
constexpr std::uint64_t kSamplesPerAdjustment = 64;

/// No thread leaves its CPU and comes back in less.
constexpr Nanos kShortestSwitch = 2 * kMicrosecond;

}  // namespace

SendMeter::SendMeter(bool slow) : slow_(slow) {
  for (Series& series : series_) series.since = now();
}

void SendMeter::mark() noexcept {
  const Nanos cpu = thread_cpu_time();
  marked_at_ = now();
  off_cpu_ = marked_at_ - cpu;
  is_marked_ = true;
}

void SendMeter::add(Series& series, Nanos start, Nanos end, Nanos again) noexcept {
  Nanos took = end - start;
  if (took >= kShortestSwitch) {
    const Nanos off_cpu_before = off_cpu_;
    mark();
    took = std::max<Nanos>(took - (off_cpu_ - off_cpu_before), 0);
  } else if (series.sampler.until_next() != 1 || again - marked_at_ > kTimePerSample) {
    prepare(series);
  }
  if (again - end < kShortestSwitch) took -= again - end;

  if (++series.samples == kSamplesPerAdjustment && !slow_) {
    const auto elapsed = static_cast<std::uint64_t>(again - series.since + 1);
    series.sampler.pick_one_in(1 + (series.sends * kTimePerSample / elapsed));
    series.since = again;
    series.sends = series.samples = 0;
  }
  // It stands for itself, and for those that are passed over after it.
  const std::uint64_t sends = series.sampler.until_next();
  series.sends += sends;
  in_sends_ += took * static_cast<Nanos>(sends);
}

Nanos SendMeter::own_cpu() const noexcept {
  const Nanos cpu = thread_cpu_time() - cpu_at_start_;
  return cpu - std::clamp<Nanos>(in_sends_, 0, cpu);
}

}  // namespace headrace::detail
