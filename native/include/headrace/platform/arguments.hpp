#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Options that are each valid, but cannot work together.
class Unsupported : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A row of a table of things that are chosen by name at run time.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

template <class Table>
std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

[[noreturn]] void throw_unknown_name(std::string_view what, std::string_view name,
                                     const std::vector<std::string>& known);

/// Throws `std::invalid_argument`, listing the choices, if `name` is not in `table`.
template <class Table>
auto find_named(const Table& table, std::string_view what, std::string_view name) {
  for (const auto& row : table) {
    if (row.name == name) return row.value;
  }
  throw_unknown_name(what, name, names_in(table));
}

/// Throws `std::invalid_argument` unless `least <= value <= most`.
void require_between(std::string_view what, long long value, long long least, long long most);

}  // namespace headrace::detail
