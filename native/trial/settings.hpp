#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "headrace/graph/run_options.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

/// A trial's keys, under the names that users know. It notes which were read, also in its copies.
class Settings {
 public:
  using Value =
      std::variant<bool, std::int64_t, double, std::string, std::vector<int>, std::vector<double>>;

  Settings() = default;
  explicit Settings(const std::map<std::string, Value>& values);

  /// Nothing if `key` is not set; throws `std::invalid_argument` if it is of another type.
  template <class T>
  [[nodiscard]] std::optional<T> find(const std::string& key) const {
    const Value* found = read(key);
    if (found == nullptr) return std::nullopt;
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      if (const auto* number = std::get_if<std::int64_t>(found)) return static_cast<T>(*number);
    }
    if constexpr (std::is_constructible_v<Value, std::in_place_type_t<T>>) {
      if (const auto* value = std::get_if<T>(found)) return *value;
    }
    throw std::invalid_argument(key + " has a value of the wrong type");
  }

  template <class T>
  [[nodiscard]] T get(const std::string& key, T fallback) const {
    return find<T>(key).value_or(std::move(fallback));
  }

  /// A key in seconds. Throws `std::invalid_argument` if it is negative or absurdly long.
  [[nodiscard]] std::optional<Nanos> time(const std::string& key) const;

  [[nodiscard]] std::uint64_t seed() const { return get<std::uint64_t>("seed", 1); }

  /// Throws `std::invalid_argument` if they are too many, or none.
  [[nodiscard]] std::size_t workers() const;
  [[nodiscard]] bool chain() const { return get("chain", PatternOptions().chain); }

  /// Under late_merge, each worker is one.
  [[nodiscard]] std::size_t sources() const;

  [[nodiscard]] PatternOptions pattern() const;
  [[nodiscard]] RunOptions run() const;

  /// For work with no channel and no pace. `run` and `Schedule` read their keys as groups, and
  /// would count these as read.
  [[nodiscard]] Settings without_stream_keys() const;

  /// Those of a part's own keys that are set; or `only` that one.
  [[nodiscard]] KeyMap keys_of(const Declaration& part, std::string_view only = {}) const;

  /// The keys under `window`; those not set are as in `defaults`.
  [[nodiscard]] WindowSpec window(WindowSpec defaults) const;

  /// A key that is accepted must have an effect. Throws `std::invalid_argument`, naming those that
  /// nothing has read.
  void require_all_read() const;

 private:
  struct Entry {
    Value value;
    std::shared_ptr<std::atomic<bool>> was_read;
  };

  /// Null if it is not set.
  [[nodiscard]] const Value* read(const std::string& key) const;
  [[nodiscard]] ManagerOptions manager() const;

  std::map<std::string, Entry> entries_;
};

/// A user's input, by column name. Empty when the workload is to generate its own.
class Columns {
 public:
  void set(const std::string& name, std::span<const std::byte> bytes) { columns_[name] = bytes; }

  [[nodiscard]] bool empty() const noexcept { return columns_.empty(); }

  /// `fallback` if there is no such column.
  template <class T>
  [[nodiscard]] std::span<const T> get(const std::string& name,
                                       std::span<const T> fallback = {}) const {
    const auto found = columns_.find(name);
    if (found == columns_.end()) return fallback;
    return {reinterpret_cast<const T*>(found->second.data()), found->second.size() / sizeof(T)};
  }

 private:
  std::map<std::string, std::span<const std::byte>> columns_;
};

}  // namespace headrace::detail
