#include "sampler.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <optional>
#include <utility>

namespace headrace::launcher {
namespace {

constexpr std::size_t kMostPoints = 512;

/// Nothing if the process has gone, and empty if it is hidden from us, as a setuid one is.
std::optional<std::string> executable_of(pid_t process) {
  std::array<char, PATH_MAX> path{};
  const std::string link = "/proc/" + std::to_string(process) + "/exe";
  if (readlink(link.c_str(), path.data(), path.size() - 1) < 0 && errno != EACCES) {
    return std::nullopt;
  }
  return path.data();
}

/// The end of the library's lines in /proc/PID/maps, where links are resolved.
std::string mapped_name(const std::string& library) {
  std::array<char, PATH_MAX> path{};
  if (library.empty() || realpath(library.c_str(), path.data()) == nullptr) return "";
  const std::string resolved = path.data();
  return resolved.substr(resolved.rfind('/'));
}

/// A child of vfork has its parent's very memory, and a fresh child of fork nearly so.
bool mirrors_parent(const Process& process, const std::vector<Process>& tree) {
  if (!process.has_not_executed) return false;
  const auto parent = std::ranges::find(tree, process.parent, &Process::id);
  return parent != tree.end() && parent->virtual_bytes == process.virtual_bytes &&
         parent->resident_bytes == process.resident_bytes;
}

}  // namespace

Sampler::Sampler(const std::string& preload)
    : own_executable_(executable_of(getpid()).value_or("")), preload_name_(mapped_name(preload)) {}

void Sampler::sample(const std::vector<Process>& tree) {
  std::map<pid_t, Life> living;
  std::int64_t bytes = 0;
  std::int64_t threads = 0;
  for (const Process& process : tree) {
    if (process.has_ended) continue;
    follow(process, living);
    if (!living.contains(process.id)) continue;
    threads += process.threads;
    if (!mirrors_parent(process, tree)) bytes += process.resident_bytes;
  }
  retire_living();
  living_ = std::move(living);
  if (living_.empty()) return;
  record({detail::now(), bytes});
  peak_bytes_ = std::max(peak_bytes_, bytes);
  most_processes_ = std::max(most_processes_, std::ssize(living_));
  most_threads_ = std::max(most_threads_, threads);
}

/// Moves the process's life from `living_` to `living`, or begins one there.
void Sampler::follow(const Process& process, std::map<pid_t, Life>& living) {
  const auto executable = executable_of(process.id);
  if (!executable || *executable == own_executable_) return;
  Life life{.executable = *executable};
  if (const auto known = living_.find(process.id); known != living_.end()) {
    if (known->second.executable == *executable) {
      life = std::move(living_.extract(known).mapped());
    } else {
      life.first_ticks = known->second.first_ticks + known->second.cpu_ticks;
    }
  }
  life.cpu_ticks = process.cpu_ticks - life.first_ticks;
  life.peak_bytes = std::max(life.peak_bytes, process.resident_bytes);
  if (!preload_name_.empty() && life.looks_left > 0) look_for_preload(process.id, life);
  living.emplace(process.id, std::move(life));
}

/// The loader maps preloads before the C library. A process that ends cuts its list short.
void Sampler::look_for_preload(pid_t process, Life& life) const {
  const std::string maps = read_about(process, "maps");
  const auto has = [&](const std::string& name) { return maps.find(name) != std::string::npos; };
  if (has(preload_name_)) {
    life.lacks_preload = false;
    life.looks_left = 0;
  } else {
    life.lacks_preload = life.lacks_preload || (has("[stack]") && has("/libc.so"));
    --life.looks_left;
  }
}

void Sampler::retire_living() {
  for (const auto& [id, life] : living_) {
    Life& total = retired_[{life.executable, life.lacks_preload}];
    total.cpu_ticks += life.cpu_ticks;
    total.peak_bytes = std::max(total.peak_bytes, life.peak_bytes);
  }
  living_.clear();
}

/// A long run keeps few points, each with the highest of its samples.
void Sampler::record(Sample sample) {
  const auto merged = [](Sample earlier, Sample later) {
    return Sample{later.time, std::max(earlier.resident_bytes, later.resident_bytes)};
  };
  if (samples_in_last_point_ == 0) timeline_.push_back(sample);
  timeline_.back() = merged(timeline_.back(), sample);
  samples_in_last_point_ = (samples_in_last_point_ + 1) % samples_per_point_;
  if (samples_in_last_point_ > 0 || timeline_.size() < kMostPoints) return;
  for (std::size_t point = 0; point < kMostPoints / 2; ++point) {
    timeline_[point] = merged(timeline_[2 * point], timeline_[(2 * point) + 1]);
  }
  timeline_.resize(kMostPoints / 2);
  samples_per_point_ *= 2;
}

void Sampler::report(Json& report, detail::Nanos start, detail::Nanos end) {
  retire_living();
  Json executables = Json::array();
  for (const auto& [kind, total] : retired_) {
    executables.add(Json::object()
                        .set("path", kind.first)
                        .set("lacks_preload", kind.second)
                        .set("cpu_ticks", total.cpu_ticks)
                        .set("peak_bytes", total.peak_bytes));
  }
  report.set("executables", executables);

  Json times = Json::array();
  Json sizes = Json::array();
  bool is_empty = true;
  for (const Sample& sample : timeline_) {
    if (sample.time < start || sample.time > end) continue;
    times.add(detail::to_seconds(sample.time - start));
    sizes.add(sample.resident_bytes);
    is_empty = false;
  }
  if (is_empty) return;
  report.set("timeline", Json::object().set("time_s", times).set("rss_bytes", sizes));
  report.set("peak_total_rss_bytes", peak_bytes_);
  report.set("processes", most_processes_).set("threads", most_threads_);
}

}  // namespace headrace::launcher
