// Counts how often each key's value jumps, in windows of time. Try:
//   headrace sweep workload=NAME.cpp workers=1,2 NAME.jump=10,50
#include <cmath>
#include <headrace/application.hpp>
#include <random>

using namespace headrace;

struct Reading {
  std::uint32_t key;
  Nanos time;
  double value;
};

std::vector<Reading> readings(const Application& app) {
  if (app.has_file()) {
    return app.read([](const Row& row) { return Reading{row.key(), row.time(), row.value(0)}; });
  }
  std::mt19937_64 random(app.seed());
  std::vector<Reading> all;
  for (const std::uint32_t key : app.draw_keys()) {
    all.push_back({key, std::ssize(all) * app.time_step(), static_cast<double>(random() % 100)});
  }
  return all;
}

void build(Application& app) {
  const double least = app.keys().number("jump");
  const auto counts =
      app.source(readings(app), &Reading::time)
          .event_time(&Reading::time, app.lateness())
          .key_by(&Reading::key)
          .process([least](double& last, const Reading& next, Sender<Reading>& jumps) {
            if (std::abs(next.value - std::exchange(last, next.value)) > least) jumps.send(next);
          })
          .key_by(&Reading::key)
          .time_windows(app.keys().time("window"))
          .aggregate([](int& sum, const Reading&) { ++sum; }, [](int& sum, int n) { sum += n; });
  using Count = Result<std::uint32_t, int>;
  app.output(counts, {{"key", &Count::key, As::key},
                      {"start", &Count::start, As::time},
                      {"jumps", &Count::value}});
}

HEADRACE_WORKLOAD(NAME) {
  part.builds(build);
  part.reads_table({.values = 1, .time = true});
  part.default_for("keys", 100);
  part.default_for("time_step", "1us");
  part.number("jump", 0, 1e9, "A change of more than this is a jump.").by_default(50);
  part.time("window", 1, 86'400 * kSecond, "The windows' length.").by_default(10 * kMillisecond);
}
