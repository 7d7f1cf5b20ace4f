#include <array>
#include <cstdint>
#include <headrace/application.hpp>
#include <map>
#include <numeric>
#include <random>
#include <vector>

namespace headrace::fraud {
namespace {

constexpr std::uint32_t kMarkovStates = 18;
constexpr std::int64_t kScoredSteps = 4;
constexpr double kAlertScore = 0.96;
constexpr std::uint32_t kCustomersPerFraud = 20;

/// The probability of each step, by the states that it is from and to.
using MarkovMatrix = std::array<std::array<double, kMarkovStates>, kMarkovStates>;

struct Transaction {
  std::uint32_t customer;
  std::uint32_t state;
};

struct Alert {
  std::uint32_t customer;
  std::int64_t row;
  double score;
};

struct Customer {
  std::int64_t rows = 0;
  std::array<std::uint8_t, kScoredSteps> states{};  // the oldest first
};

struct MarkovStep {
  std::uint32_t from;
  std::uint32_t to;
  double probability;
};

/// Cubes make a few steps from each state likely, and many rare.
MarkovMatrix draw_matrix(std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform;
  MarkovMatrix matrix{};
  for (auto& row : matrix) {
    for (double& weight : row) {
      const double drawn = uniform(random);
      weight = drawn * drawn * drawn;
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& weight : row) weight /= total;
  }
  return matrix;
}

/// Most customers follow the matrix, and a few take any step with the same chance.
std::vector<Transaction> draw_transactions(const std::vector<std::uint32_t>& customers,
                                           const MarkovMatrix& matrix, std::mt19937_64& random) {
  std::vector<std::discrete_distribution<std::uint32_t>> steps;
  for (const auto& row : matrix) steps.emplace_back(row.begin(), row.end());
  std::vector<std::uint32_t> states;
  std::vector<Transaction> transactions;
  transactions.reserve(customers.size());
  for (const std::uint32_t customer : customers) {
    if (customer >= states.size()) states.resize(customer + 1);
    std::uint32_t& state = states[customer];
    const bool is_fraud = customer % kCustomersPerFraud == kCustomersPerFraud - 1;
    state = is_fraud ? static_cast<std::uint32_t>(random() % kMarkovStates) : steps[state](random);
    transactions.push_back({customer, state});
  }
  return transactions;
}

void score_naively(std::span<const Transaction> transactions, const MarkovMatrix& matrix,
                   Expected<Alert>& expected) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> histories;
  for (const auto& [customer, state] : transactions) {
    std::vector<std::uint32_t>& history = histories[customer];
    history.push_back(state);
    if (std::ssize(history) <= kScoredSteps) continue;
    double sum = 0;
    for (auto to = history.end() - kScoredSteps; to != history.end(); ++to)
      sum += 1 - matrix[*(to - 1)][*to];
    const double score = sum / kScoredSteps;
    if (score > kAlertScore) expected.add({customer, std::ssize(history) - 1, score});
  }
}

void build(Application& app) {
  std::mt19937_64 random(app.seed());
  const MarkovMatrix matrix = draw_matrix(random);
  const auto score = [matrix](Customer& customer, const Transaction& next, Sender<Alert>& out) {
    const auto [first, second, third, fourth] = customer.states;
    customer.states = {second, third, fourth, static_cast<std::uint8_t>(next.state)};
    const std::int64_t row = customer.rows++;
    const double sum = (1 - matrix[first][second]) + (1 - matrix[second][third]) +
                       (1 - matrix[third][fourth]) + (1 - matrix[fourth][next.state]);
    if (sum / kScoredSteps > kAlertScore && row >= kScoredSteps)
      out.send({next.customer, row, sum / kScoredSteps});
  };
  const auto customer_of = [](const Transaction& each) { return each.customer; };
  app.deals_by<Transaction>(customer_of);
  const auto alerts = app.source(draw_transactions(app.draw_keys(), matrix, random))
                          .key_by(customer_of)
                          .process(score)
                          .named("score");
  app.output(alerts, {{"key", &Alert::customer}, {"row", &Alert::row}, {"score", &Alert::score}});
  app.reference([matrix](std::span<const Transaction> input, Expected<Alert>& expected) {
    score_naively(input, matrix, expected);
  });

  app.saves<Transaction>("transaction",
                         {{"key", &Transaction::customer}, {"state", &Transaction::state}});
  std::vector<MarkovStep> steps;
  for (std::uint32_t from = 0; from < kMarkovStates; ++from) {
    for (std::uint32_t to = 0; to < kMarkovStates; ++to)
      steps.push_back({from, to, matrix[from][to]});
  }
  app.saves_table("matrix", std::move(steps),
                  {{"from", &MarkovStep::from},
                   {"to", &MarkovStep::to},
                   {"probability", &MarkovStep::probability}});
}

}  // namespace

HEADRACE_WORKLOAD(fraud) {
  part.description =
      "Finds the customers whose last five transactions a Markov model finds unlikely.";
  part.builds(build);
  part.default_for("keys", 10'000);
}

}  // namespace headrace::fraud
