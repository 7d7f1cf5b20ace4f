// Finds where a key's value jumps. Try: headrace sweep workload=NAME.cpp NAME.jump=10,50
#include <cmath>
#include <headrace/application.hpp>
#include <random>

using namespace headrace;

struct Reading {
  std::uint32_t key;
  double value;
};

std::vector<Reading> readings(const Application& app) {
  const auto of_row = [](const Row& row) { return Reading{row.key(), row.value(0)}; };
  if (app.has_file()) return app.read(of_row);
  std::mt19937_64 random(app.seed());
  std::uniform_real_distribution<double> value(0, 100);
  std::vector<Reading> all;
  for (const std::uint32_t key : app.draw_keys()) all.push_back({key, value(random)});
  return all;
}

void build(Application& app) {
  const double jump = app.keys().number("jump");
  const auto jumps =
      app.source(readings(app))
          .key_by(&Reading::key)
          .process([jump](std::optional<double>& last, const Reading& next, Sender<Reading>& out) {
            if (last && std::abs(next.value - *last) > jump) out.send(next);
            last = next.value;
          });
  app.output(jumps, {{"key", &Reading::key, As::key}, {"value", &Reading::value}});
}

HEADRACE_WORKLOAD(NAME) {
  part.builds(build);
  part.reads_table({.values = 1});
  part.default_for("keys", 100);
  part.number("jump", 0, 1e9, "A change of more than this is a jump.").by_default(50);
}
