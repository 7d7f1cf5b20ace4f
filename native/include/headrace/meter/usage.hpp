#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// What all threads of this process have used.
struct Usage {
  Nanos user = 0;
  Nanos system = 0;
  std::int64_t minor_faults = 0;
  std::int64_t voluntary_switches = 0;
  std::int64_t involuntary_switches = 0;

  static Usage so_far() noexcept;
  Usage operator+(const Usage& other) const noexcept { return *this - (Usage{} - other); }
  Usage operator-(const Usage& earlier) const noexcept;

  [[nodiscard]] Nanos cpu() const noexcept { return user + system; }
};

/// The kernel's account of some CPUs' time, in ticks.
struct CpuTicks {
  std::size_t cpus = 0;
  std::int64_t total = 0;
  std::int64_t busy = 0;  ///< with any process, and not with interrupts
  std::int64_t stolen = 0;

  static CpuTicks so_far(std::span<const int> cpus);
  CpuTicks operator-(const CpuTicks& earlier) const noexcept;

  /// The share of time that the hypervisor took; nothing if no tick has passed.
  [[nodiscard]] std::optional<double> steal_share() const noexcept;
};

std::optional<std::int64_t> resident_bytes();

/// Unlike `ru_maxrss`, this is not inherited from the parent process.
std::optional<std::int64_t> peak_resident_bytes();

/// Lowers the peak to what is resident now, where the kernel allows.
void reset_peak_resident_bytes();

/// The path of the library whose `malloc` this process calls.
std::string malloc_library();

}  // namespace headrace::detail
