// Random queries under random patterns and options, and a naive statement of their windows.
#pragma once

#include <cstdint>
#include <functional>
#include <headrace/headrace.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support.hpp"

namespace window_cases {

struct Row {
  int key;
  std::int64_t time;
  int id;
};

using Ids = std::vector<int>;
using Windows = std::map<std::pair<int, std::int64_t>, Ids>;  // by key and start
using Job = headrace::Job<int, Ids>;

/// Called before each row is sent, each row is added to a window, and each result is taken.
struct Hooks {
  std::function<void(headrace::Sender<Row>&, const Row&)> in_source = [](auto&, const Row&) {};
  std::function<void(const Row&)> in_function = [](const Row&) {};
  std::function<void()> in_sink = [] {};
};

class Case {
 public:
  explicit Case(support::Dice& dice);
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case() = default;

  Hooks hooks;

  [[nodiscard]] const Job& job() const { return *job_; }
  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] std::string description() const;

  /// Runs the job and expects exactly the defined windows. If a hook throws, it expects each
  /// window that came before to be right, and lets the exception pass.
  void check() const;

 private:
  void draw_rows(support::Dice& dice);
  [[nodiscard]] Job draw_query(support::Dice& dice) const;
  [[nodiscard]] Windows expected(std::uint64_t& late) const;
  void forget_undefined_order(Windows& windows) const;

  bool by_time_;
  std::int64_t length_;
  std::int64_t slide_;
  std::int64_t origin_;
  std::int64_t lateness_;
  bool partial_;
  std::vector<std::vector<Row>> sources_;
  int rows_ = 0;
  std::int64_t form_ = 0;
  bool ordered_ = true;
  std::optional<Job> job_;
};

}  // namespace window_cases
