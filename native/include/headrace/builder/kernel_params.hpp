#pragma once

#include <concepts>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <type_traits>

namespace headrace::detail {

/// The keys under `kernel.params`, and what a kernel has asked of them.
struct ParamTable {
  /// Notes that `name` was asked for.
  bool has(const std::string& name);

  // These throw `std::invalid_argument`, whose message they also keep as `problem`.
  const std::string& text(const std::string& name);
  bool flag(const std::string& name);
  long double number(const std::string& name, long double least, long double most, bool whole);

  std::map<std::string, std::string> values;
  std::set<std::string> asked;
  std::string problem;
};

}  // namespace headrace::detail

namespace headrace {

/// The values of `kernel.params.NAME`: numbers, flags or `std::string`s. Read them in `make_kernel`
/// itself, and let the window function capture what was read.
class Params {
 public:
  explicit Params(detail::ParamTable& table) : table_(table) {}
  Params(const Params&) = delete;
  Params& operator=(const Params&) = delete;

  /// For a parameter that must be set.
  template <class T>
  [[nodiscard]] T get(const std::string& name) const {
    if constexpr (std::same_as<T, bool>) {
      return table_.flag(name);
    } else if constexpr (std::is_arithmetic_v<T>) {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(table_.number(name, Limits::lowest(), Limits::max(), std::integral<T>));
    } else {
      return table_.text(name);
    }
  }

  template <class T>
  [[nodiscard]] T get(const std::string& name, const T& fallback) const {
    return table_.has(name) ? get<T>(name) : fallback;
  }

  [[nodiscard]] std::string get(const std::string& name, const char* fallback) const {
    return get<std::string>(name, fallback);
  }

 private:
  detail::ParamTable& table_;
};

}  // namespace headrace
