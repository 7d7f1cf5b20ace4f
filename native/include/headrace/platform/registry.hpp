#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/part.hpp"
#include "headrace/platform/arguments.hpp"

// A row of a `Registry`. Naming the function here also keeps the linker from dropping its file.
#define HEADRACE_BUILT_IN(Kind, name)                                                  \
  {#name, [](::headrace::Kind& part) {                                                 \
     void declare_##Kind##_##name(::headrace::Kind&) asm("headrace_" #Kind "_" #name); \
     declare_##Kind##_##name(part);                                                    \
   }}

namespace headrace::detail {

/// Opens a compiled part for good, and makes it known as `value`, even if a built-in one is. Its
/// keys stand under the stem of `value`. Only while no other thread looks for a part.
const Declaration& load_part(const std::string& value, const std::string& library);

/// Null if there is none.
const Declaration* loaded_part(std::string_view kind, std::string_view value) noexcept;

/// Is told each property before its check, since a part that crashes leaves no verdict.
using Announce = std::function<void(const std::string& property)>;

/// The parts of one kind.
template <class Kind>
class Registry {
 public:
  /// `what` is the kind's name in messages.
  Registry(std::string_view what, std::initializer_list<Named<void (*)(Kind&)>> rows)
      : what_(what) {
    for (const auto& [name, declare] : rows) {
      Kind& part = built_in_.emplace_back();
      part.name = name;
      declare(part);
    }
  }

  /// The harness plans a trial without running a user's code, so a file that is not loaded is a
  /// part with no name, no traits and no factory. Throws `std::invalid_argument` for a bad name.
  [[nodiscard]] const Kind& find(std::string_view value) const {
    if (const Declaration* part = loaded_part(unloaded_.kind, value)) {
      return static_cast<const Kind&>(*part);
    }
    for (const Kind& part : built_in_) {
      if (part.name == value) return part;
    }
    if (value.find('.') == std::string_view::npos) throw_unknown_name(what_, value, names());
    return unloaded_;
  }

  /// As `find`, for a part that is about to be made.
  [[nodiscard]] const Kind& find_usable(std::string_view value) const {
    const Kind& part = find(value);
    if (&part == &unloaded_) throw_unknown_name(what_, value, names());
    return part;
  }

  [[nodiscard]] const std::deque<Kind>& built_in() const noexcept { return built_in_; }
  [[nodiscard]] std::vector<std::string> names() const { return names_in(built_in_); }

 private:
  std::string_view what_;
  std::deque<Kind> built_in_;
  Kind unloaded_;
};

}  // namespace headrace::detail
