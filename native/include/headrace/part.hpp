#pragma once

// What a part says of itself. A part is a workload, an allocator, a queue, a wait policy or a
// runtime. The harness makes its validation, its lists and its reference page from this.

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "headrace/platform/clock.hpp"
#include "headrace/platform/cpu.hpp"

#ifdef _GLIBCXX_DEBUG
#error "headrace: _GLIBCXX_DEBUG changes the containers that a part shares with the engine"
#endif

namespace headrace {

using detail::kMicrosecond;
using detail::kMillisecond;
using detail::kSecond;
using detail::Nanos;
using detail::to_seconds;

using KeyValue = std::variant<bool, std::int64_t, double, std::string>;

/// Values by the full names of their keys. A time is in seconds.
using KeyMap = std::map<std::string, KeyValue, std::less<>>;

/// One setting of a part. Users know it as PART.NAME.
struct KeyDeclaration {
  enum class Type : std::uint8_t { flag, count, number, time, choice, text };

  /// Without one, the key is unset until a user sets it. A time is in nanoseconds.
  KeyDeclaration& by_default(KeyValue value);

  // It applies only where another key, given by its full name, has that value, or is not set.
  KeyDeclaration& when(std::string other, KeyValue value);
  KeyDeclaration& unless(std::string other);

  /// `keeps_work` says that it changes how the work is done, and not the work, so that points which
  /// differ in it are ranked together, and `tune` tries a workload's flags and choices.
  /// `excludes` names a key that cannot be set with it. The harness reads a key that `names_input`,
  /// and hands over that file's data in its place.
  KeyDeclaration& trait(std::string trait, KeyValue value = true);

  std::string name;
  Type type = Type::flag;
  std::string help;
  KeyValue least;
  KeyValue most;
  std::vector<std::string> choices;
  std::optional<KeyValue> fallback;
  std::vector<std::pair<std::string, std::optional<KeyValue>>> conditions;
  KeyMap traits;
};

/// A result column that only this part fills.
struct ColumnDeclaration {
  std::string name;
  std::string group;
  std::string label;
  std::string unit;
  std::string type;  ///< number, count, flag or text
  std::string help;
  std::string after{};  ///< the column that it follows; by default the last of its group
};

/// One object's share of a count that its part reports. Any thread may add to it.
class alignas(detail::kFalseSharingRange) Counter {
 public:
  void add(std::int64_t amount = 1) noexcept {
    count_.fetch_add(amount, std::memory_order_relaxed);
  }
  [[nodiscard]] std::int64_t count() const noexcept {
    return count_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<std::int64_t> count_{0};
};

namespace detail {
struct CounterShares;
}

/// What parts of all kinds have. Each kind adds its factory.
struct Declaration {
  explicit Declaration(std::string_view kind);
  Declaration(const Declaration&) = delete;
  Declaration& operator=(const Declaration&) = delete;
  virtual ~Declaration();

  // Each of these declares a key.
  KeyDeclaration& flag(std::string key, std::string help);
  KeyDeclaration& count(std::string key, std::int64_t least, std::int64_t most, std::string help);
  KeyDeclaration& number(std::string key, double least, double most, std::string help);
  KeyDeclaration& time(std::string key, Nanos least, Nanos most, std::string help);
  KeyDeclaration& choice(std::string key, std::vector<std::string> choices, std::string help);
  KeyDeclaration& text(std::string key, std::string help);

  /// Declares the result PART.counter.NAME of a wait policy, an allocator or a queue: what all its
  /// objects add to their `KeyValues::counter(NAME)` while the clock runs.
  void counter(const std::string& counter);

  /// The sum of each counter so far, by its column.
  [[nodiscard]] std::map<std::string, std::int64_t> counts() const;

  /// A trait is what generic code asks for in place of a name.
  void trait(std::string trait, KeyValue value = true);
  [[nodiscard]] bool has(std::string_view trait) const;

  /// Its own default for a key that is not its own, as a user would type it.
  void default_for(std::string key, KeyValue value);

  std::string kind;
  std::string name;  ///< for a user's part, the stem of its file
  std::string description;
  std::vector<KeyDeclaration> keys;
  std::vector<ColumnDeclaration> columns;
  std::map<std::string, std::shared_ptr<detail::CounterShares>, std::less<>> counters;
  KeyMap traits;
  KeyMap defaults;
  std::vector<std::string> ignored_keys;  ///< those of others that make no difference to it
};

/// The values of a part's keys, by their names within the part. Asking for one that was not
/// declared with that type, or that has no value, throws `std::invalid_argument`.
class KeyValues {
 public:
  /// Takes the part's own from `given`. Throws `std::invalid_argument` for one out of range.
  explicit KeyValues(const Declaration& part, const KeyMap& given = {});

  /// Whether it was set, or has a default.
  [[nodiscard]] bool has(std::string_view key) const;

  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] std::int64_t count(std::string_view key) const;
  [[nodiscard]] double number(std::string_view key) const;
  [[nodiscard]] Nanos time(std::string_view key) const;
  [[nodiscard]] const std::string& choice(std::string_view key) const;
  [[nodiscard]] const std::string& text(std::string_view key) const;

  /// A new share of a declared counter, for a constructor to keep. It outlives the object.
  [[nodiscard]] Counter& counter(std::string_view counter) const;

 private:
  [[nodiscard]] const KeyValue& get(std::string_view key, KeyDeclaration::Type type) const;

  const Declaration* part_;
  KeyMap values_;
};

namespace detail {

/// A constructor takes only those of the two that it needs.
template <class T, class Context>
std::unique_ptr<T> make_from(const KeyValues& keys, Context& context) {
  if constexpr (std::is_constructible_v<T, const KeyValues&, Context&>) {
    return std::make_unique<T>(keys, context);
  } else if constexpr (std::is_constructible_v<T, const KeyValues&>) {
    return std::make_unique<T>(keys);
  } else if constexpr (std::is_constructible_v<T, Context&>) {
    return std::make_unique<T>(context);
  } else {
    return std::make_unique<T>();
  }
}

}  // namespace detail
}  // namespace headrace

// Begins the function that fills in `part`, a `headrace::Kind`.
#ifdef HEADRACE_LOADED
#define HEADRACE_PART(Kind, name)                                                      \
  static void headrace_declare(::headrace::Kind& part);                                \
  extern "C" [[gnu::visibility("default")]] ::headrace::Declaration* headrace_part() { \
    static ::headrace::Kind part;                                                      \
    headrace_declare(part);                                                            \
    return &part;                                                                      \
  }                                                                                    \
  static void headrace_declare(::headrace::Kind& part)
#else
#define HEADRACE_PART(Kind, name)                                                        \
  void declare_##Kind##_##name(::headrace::Kind& part) asm("headrace_" #Kind "_" #name); \
  void declare_##Kind##_##name(::headrace::Kind& part)
#endif
