#include "headrace/meter/round_trip.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <future>

#include "headrace/meter/histogram.hpp"
#include "headrace/platform/clock.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {
namespace {

constexpr int kSamples = 31;
constexpr int kTripsPerSample = 64;
constexpr Nanos kPatience = 50 * kMillisecond;

struct alignas(kFalseSharingRange) Ball {
  std::atomic<int> hits{0};

  /// Hits the ball once it has been hit `expected` times. False if the other side never came.
  bool hit_after(int expected, Nanos deadline) {
    for (std::uint32_t polls = 1; hits.load(std::memory_order_relaxed) != expected; ++polls) {
      if (polls % 4096 == 0 && now() > deadline) return false;
    }
    hits.store(expected + 1, std::memory_order_relaxed);
    return true;
  }
};

Histogram play(Ball& ball, int cpu, int first_hit, Nanos deadline) {
  confine_this_thread(std::array{cpu});
  Histogram samples;
  int next_hit = first_hit;
  for (int sample = 0; sample < kSamples; ++sample) {
    const Nanos start = now();
    for (int trip = 0; trip < kTripsPerSample; ++trip, next_hit += 2) {
      if (!ball.hit_after(next_hit, deadline)) return samples;
    }
    samples.record(now() - start);
  }
  return samples;
}

}  // namespace

std::optional<double> core_round_trip(int first_cpu, int second_cpu) {
  Ball ball;
  const Nanos deadline = now() + kPatience;
  auto server = std::async(std::launch::async, play, std::ref(ball), first_cpu, 0, deadline);
  auto receiver = std::async(std::launch::async, play, std::ref(ball), second_cpu, 1, deadline);
  receiver.get();
  const Histogram samples = server.get();
  if (samples.count() < 3) return std::nullopt;
  return static_cast<double>(samples.quantile(0.5).value_or(0)) / kTripsPerSample;
}

}  // namespace headrace::detail
