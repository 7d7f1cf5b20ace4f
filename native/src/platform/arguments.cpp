#include "headrace/platform/arguments.hpp"

namespace headrace::detail {

void throw_unknown_name(std::string_view what, std::string_view name,
                        const std::vector<std::string>& known) {
  std::string message = "unknown " + std::string(what) + " '" + std::string(name) + "'; use one of";
  for (const std::string& choice : known)
    message += (&choice == known.data() ? ": " : ", ") + choice;
  throw std::invalid_argument(message);
}

void require_between(std::string_view what, long long value, long long least, long long most) {
  if (value >= least && value <= most) return;
  throw std::invalid_argument(std::string(what) + " is " + std::to_string(value) +
                              ", but must be from " + std::to_string(least) + " to " +
                              std::to_string(most));
}

}  // namespace headrace::detail
