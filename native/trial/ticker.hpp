#pragma once

#include <functional>
#include <thread>
#include <utility>

#include "headrace/platform/futex.hpp"

namespace headrace::detail {

/// A thread that calls `tick`, and sleeps until the time that it returns, over and over.
class Ticker {
 public:
  explicit Ticker(std::function<Nanos()> tick)
      : thread_([this, tick = std::move(tick)] {
          while (!dismissed_.wait_until(tick())) {
          }
        }) {}

  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  ~Ticker() {
    dismissed_.set();
    thread_.join();
  }

  [[nodiscard]] std::thread::native_handle_type thread() { return thread_.native_handle(); }

 private:
  Event dismissed_;
  std::thread thread_;
};

}  // namespace headrace::detail
