#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "headrace/graph/runner.hpp"

namespace headrace::detail {

/// A query's own results, where they are asked for.
struct KeptResults {
  std::vector<KeyId> keys;
  std::vector<Position> starts;
  std::vector<Position> ends;
  std::vector<double> values;

  void append(const KeptResults& more) {
    keys.insert(keys.end(), more.keys.begin(), more.keys.end());
    starts.insert(starts.end(), more.starts.begin(), more.starts.end());
    ends.insert(ends.end(), more.ends.begin(), more.ends.end());
    values.insert(values.end(), more.values.begin(), more.values.end());
  }
};

/// A column of a file that an application's trial gives.
struct KeptColumn {
  std::string name;
  std::string type;                   ///< integer, natural, time, key, real or text
  std::vector<std::int64_t> words{};  ///< each number's bits, or where each text ends
  std::string text{};
};

/// What a trial found.
struct Report {
  /// What could not be measured is null, never zero.
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  template <class T>
  void set(const std::string& column, const T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      columns[column] = static_cast<std::int64_t>(value);
    } else {
      columns[column] = value;
    }
  }

  template <class T>
  void set(const std::string& column, const std::optional<T>& value) {
    if (value) {
      set(column, *value);
    } else {
      columns[column] = std::monostate{};
    }
  }

  /// `failure` says how the results differ from the reference; empty if they do not.
  void set_verdict(const std::string& failure) {
    set("verified", failure.empty());
    set("failure", failure.empty() ? std::nullopt : std::optional(failure));
  }

  std::map<std::string, Value> columns;

  /// What fits in no column: tables by name, each as its columns by name.
  using Table = std::map<std::string, std::vector<Value>>;
  std::map<std::string, Table> details;

  std::vector<ThreadReport> threads;
  std::vector<std::pair<Nanos, std::uint64_t>> latency_histogram;
  std::vector<std::pair<Nanos, std::uint64_t>> transit_histogram;
  std::optional<KeptResults> results;

  /// Those of `input.save_to` by their names, and that of `output.path` with none.
  std::map<std::string, std::vector<KeptColumn>> tables;
};

}  // namespace headrace::detail
