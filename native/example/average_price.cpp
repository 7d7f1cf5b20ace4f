#include <exception>
#include <headrace/headrace.hpp>
#include <iostream>
#include <string>
#include <vector>

struct Trade {
  std::string symbol;
  long second;
  double price;
  int shares;
};

struct Turnover {
  double money = 0;
  double shares = 0;
};

int main(int argc, char** argv) try {
  const std::vector<Trade> trades = {
      {"ACME", 5, 10.0, 100}, {"BOLT", 20, 50.0, 10}, {"ACME", 40, 12.0, 300},
      {"ACME", 38, 99.0, 0},  {"BOLT", 65, 56.0, 20}, {"ACME", 61, 11.0, 100},
  };

  // Each symbol's average price over a minute, every half minute.
  const auto job = headrace::from(trades)
                       .filter([](const Trade& trade) { return trade.shares > 0; })
                       .key_by(&Trade::symbol)
                       .time_windows(&Trade::second, 60, 30)
                       .lateness(5)
                       .aggregate(
                           [](Turnover& total, const Trade& trade) {
                             total.money += trade.price * trade.shares;
                             total.shares += trade.shares;
                           },
                           [](Turnover& total, const Turnover& part) {
                             total.money += part.money;
                             total.shares += part.shares;
                           });

  job.pattern(argc > 1 ? argv[1] : "key_farm").workers(2).run([](const auto& result) {
    std::cout << result.key << " [" << result.start << ", " << result.end << ") "
              << result.value.money / result.value.shares << '\n';
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
