#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "delays.hpp"
#include "headrace/meter/energy.hpp"
#include "headrace/meter/usage.hpp"
#include "json.hpp"
#include "request.hpp"
#include "sampler.hpp"
#include "service.hpp"

namespace headrace::launcher {

/// Measures what the kernel does not add up by itself. A thread of its own takes the samples, so
/// that none of them delays the news of the program's end.
class Meters {
 public:
  /// Starts measuring.
  explicit Meters(const Request& request);
  Meters(const Meters&) = delete;
  Meters& operator=(const Meters&) = delete;
  Meters(Meters&&) = delete;
  Meters& operator=(Meters&&) = delete;
  ~Meters() { stop(); }

  /// Stops measuring.
  void report(Json& report, detail::Nanos start, detail::Nanos end, double cpu_s);

 private:
  void keep_sampling(detail::Nanos interval);
  void keep_out_of_the_way() const;
  void stop();

  std::string sysfs_;
  std::vector<int> cpus_;
  std::size_t cores_;
  detail::CpuTicks ticks_at_start_;
  Sampler sampler_;
  std::optional<Service> service_;
  Delays delays_;

  std::mutex mutex_;  // Guards the next two, and is not held while processes are sampled.
  detail::EnergyMeter energy_;
  bool stopping_ = false;
  std::condition_variable stop_signal_;
  std::thread thread_;
};

}  // namespace headrace::launcher
