#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "descendants.hpp"
#include "headrace/platform/clock.hpp"
#include "json.hpp"

namespace headrace::launcher {

/// Follows the memory of a launcher's descendants, and which executables they run.
class Sampler {
 public:
  /// `preload` is the library to look for in each process, if any.
  explicit Sampler(const std::string& preload);

  void sample(const std::vector<Process>& tree);

  [[nodiscard]] std::size_t most_threads() const noexcept {
    return static_cast<std::size_t>(most_threads_);
  }

  [[nodiscard]] std::int64_t peak_bytes() const noexcept { return peak_bytes_; }

  /// Only the samples from `start` to `end` go into the timeline.
  void report(Json& report, detail::Nanos start, detail::Nanos end);

 private:
  struct Sample {
    detail::Nanos time;
    std::int64_t resident_bytes;
  };

  /// One process from one exec to the next, or several alike added up.
  struct Life {
    std::string executable;  ///< empty if we may not know
    bool lacks_preload = false;
    int looks_left = 3;
    std::int64_t first_ticks = 0;
    std::int64_t cpu_ticks = 0;
    std::int64_t peak_bytes = 0;
  };

  void follow(const Process& process, std::map<pid_t, Life>& living);
  void look_for_preload(pid_t process, Life& life) const;
  void retire_living();
  void record(Sample sample);

  std::string own_executable_;
  std::string preload_name_;
  std::map<pid_t, Life> living_;
  std::map<std::pair<std::string, bool>, Life> retired_;

  std::vector<Sample> timeline_;
  std::size_t samples_per_point_ = 1;
  std::size_t samples_in_last_point_ = 0;
  std::int64_t peak_bytes_ = 0;
  std::int64_t most_processes_ = 0;
  std::int64_t most_threads_ = 0;
};

}  // namespace headrace::launcher
