#include "headrace/meter/perf_event.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace headrace::detail {

PerfEvent::PerfEvent(perf_event_attr attributes, std::optional<int> cpu) {
  attributes.size = sizeof attributes;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  descriptor_ = static_cast<int>(syscall(SYS_perf_event_open, &attributes, cpu ? -1 : 0,
                                         cpu.value_or(-1), -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor_ < 0) error_ = errno;
}

PerfEvent::PerfEvent(PerfEvent&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), error_(other.error_) {}

PerfEvent& PerfEvent::operator=(PerfEvent&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(error_, other.error_);
  return *this;
}

PerfEvent::~PerfEvent() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool PerfEvent::was_refused() const noexcept { return error_ == EACCES || error_ == EPERM; }

std::optional<CounterState> PerfEvent::read() const noexcept {
  CounterState state;  // laid out as `read_format` asks
  if (descriptor_ < 0 || ::read(descriptor_, &state, sizeof state) != sizeof state) return {};
  return state;
}

}  // namespace headrace::detail
