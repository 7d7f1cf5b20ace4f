// An application whose key `case` chooses a graph, or something that is wrong with it.
#include <atomic>
#include <headrace/application.hpp>

using namespace headrace;

struct Order {
  std::int64_t id;
  Nanos time;
  std::string shop;
  double amount;
};

std::vector<Order> orders_of(const Application& app) {
  if (app.has_file()) {
    return app.read([](const Row& row) {
      return Order{0, row.time(), std::string(row.text(0)).append(row.text(1)), row.value(0)};
    });
  }
  std::vector<Order> all;
  for (int row = 0; row < 100; ++row) {
    all.push_back({row, row * kMicrosecond, std::string(20, static_cast<char>('a' + row % 7)), 1});
  }
  return all;
}

/// Of all runs of a trial's process, only the first sees a given number.
std::atomic<std::int64_t> seen{0};

void output_takings(Application& app, const Stream<Order>& orders) {
  using Takings = Result<std::string, double>;
  app.output(orders.key_by(&Order::shop)
                 .time_windows(&Order::time, 30 * kMicrosecond)
                 .aggregate([](double& total, const Order& order) { total += order.amount; },
                            [](double& total, double more) { total += more; }),
             {{"shop", &Takings::key}, {"start", &Takings::start}, {"total", &Takings::value}});
}

void build(Application& app) {
  const std::string what = app.keys().choice("case");
  const auto keeps_total = [what](double& total, Order order, Sender<Order>& out) {
    const bool is_odd_one = what != "right" && ++seen == 4321;
    order.amount = total += order.amount;
    if (is_odd_one && what == "lost") return;
    if (is_odd_one && what == "text") order.shop[9] = '?';
    if (is_odd_one && what == "real") order.amount *= 1.001;
    if (is_odd_one && what == "rounded") order.amount *= 1 + 1e-12;
    out.send(order);
  };
  Stream<Order> orders = app.source(orders_of(app), &Order::time,
                                    [](Order& order, std::int64_t lap) { order.id += 100 * lap; });
  if (what == "takings") return output_takings(app, orders);
  const Stream<Order> source = orders;
  if (what == "merged") orders = orders.merge(orders);

  orders = orders.key_by(&Order::shop).process(keeps_total).named("total");
  if (what == "idle") orders = orders.parallelism(0);
  if (what == "bypass") orders = orders.merge(source);
  app.output(orders, {{"id", &Order::id},
                      {"time", &Order::time, As::time},
                      {"shop", &Order::shop},
                      {"total", &Order::amount}});
  if (what != "missing" && what != "surplus") return;
  app.reference([what](std::span<const Order> input, Expected<Order>& expected) {
    std::map<std::string, double> totals;
    for (Order order : input) {
      order.amount = totals[order.shop] += order.amount;
      if (order.id != 77 || what == "missing") expected.add(order);
      if (order.id == 77 && what == "missing") expected.add(order);
    }
  });
}

HEADRACE_WORKLOAD(orders) {
  part.builds(build);
  part.reads_table({.values = 1, .texts = 2, .time = true});
  part.choice("case",
              {"right", "lost", "text", "real", "rounded", "missing", "surplus", "merged", "idle",
               "bypass", "takings"},
              "")
      .by_default("right");
}
