#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "headrace/graph/run_options.hpp"
#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// Pinned threads that do one job after another, and so keep what an allocator holds for them.
class ThreadPool {
 public:
  using Job = std::function<void(std::size_t thread)>;

  ThreadPool(std::size_t threads, const RunOptions& options);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// -1 if the scheduler places it.
  [[nodiscard]] int cpu_of(std::size_t thread) const { return pinned_ ? cpus_[thread] : -1; }

  /// Has every thread call `job`. The last job must have ended.
  void start(Job job);

  /// Returns whether all threads have ended the job. If so, rethrows the first exception of one.
  bool wait_for(Nanos time);

  void run(Job job);

 private:
  void serve(std::size_t thread);
  void dismiss() noexcept;

  std::vector<int> cpus_;
  bool pinned_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable job_started_;
  std::condition_variable job_ended_;
  Job job_;
  std::uint64_t jobs_ = 0;
  std::size_t working_ = 0;
  bool dismissed_ = false;
  std::exception_ptr failure_;
};

}  // namespace headrace::detail
