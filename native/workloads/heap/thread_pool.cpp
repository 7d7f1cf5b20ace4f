#include "heap/thread_pool.hpp"

#include <chrono>
#include <utility>

#include "headrace/platform/topology.hpp"

namespace headrace::detail {

ThreadPool::ThreadPool(std::size_t threads, const RunOptions& options)
    : cpus_(options.cpus_in_pinning_order()),
      pinned_(options.pin != "none" && threads <= cpus_.size()) {
  try {
    while (threads_.size() < threads) {
      threads_.emplace_back([this, thread = threads_.size()] { serve(thread); });
    }
    run([this](std::size_t thread) {
      confine_this_thread(pinned_ ? std::vector{cpus_[thread]} : cpus_);
    });
  } catch (...) {
    dismiss();
    throw;
  }
}

ThreadPool::~ThreadPool() { dismiss(); }

void ThreadPool::start(Job job) {
  {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
    working_ = threads_.size();
    ++jobs_;
  }
  job_started_.notify_all();
}

bool ThreadPool::wait_for(Nanos time) {
  std::unique_lock lock(mutex_);
  if (!job_ended_.wait_for(lock, std::chrono::nanoseconds(time), [&] { return working_ == 0; })) {
    return false;
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return true;
}

void ThreadPool::run(Job job) {
  start(std::move(job));
  while (!wait_for(kSecond)) {
  }
}

void ThreadPool::serve(std::size_t thread) {
  std::unique_lock lock(mutex_);
  for (std::uint64_t done = 0;; ++done) {
    job_started_.wait(lock, [&] { return jobs_ > done || dismissed_; });
    if (jobs_ == done) return;
    lock.unlock();
    std::exception_ptr failure;
    try {
      job_(thread);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = std::move(failure);
    if (--working_ == 0) job_ended_.notify_one();
  }
}

void ThreadPool::dismiss() noexcept {
  {
    const std::scoped_lock lock(mutex_);
    dismissed_ = true;
  }
  job_started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace headrace::detail
