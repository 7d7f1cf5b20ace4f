#include "headrace/builder/kernel_params.hpp"

#include <cmath>
#include <cstdlib>
#include <stdexcept>

namespace headrace::detail {
namespace {

[[noreturn]] void refuse(ParamTable& table, const std::string& name, const std::string& why) {
  table.problem = "kernel.params." + name + why;
  throw std::invalid_argument(table.problem);
}

}  // namespace

bool ParamTable::has(const std::string& name) {
  asked.insert(name);
  return values.contains(name);
}

const std::string& ParamTable::text(const std::string& name) {
  if (!has(name)) refuse(*this, name, " is not set, and the kernel has no default for it");
  return values.at(name);
}

bool ParamTable::flag(const std::string& name) {
  const std::string& given = text(name);
  if (given != "true" && given != "false") {
    refuse(*this, name, "=" + given + " is neither true nor false");
  }
  return given == "true";
}

long double ParamTable::number(const std::string& name, long double least, long double most,
                               bool whole) {
  const std::string& given = text(name);
  std::string digits = given;
  if (digits.ends_with('k')) digits.replace(digits.size() - 1, 1, "e3");
  if (digits.ends_with('M')) digits.replace(digits.size() - 1, 1, "e6");
  char* end = nullptr;
  const long double value = std::strtold(digits.c_str(), &end);
  if (digits.empty() || *end != '\0' || std::isnan(value) ||
      (whole && value != std::floor(value))) {
    refuse(*this, name, "=" + given + (whole ? " is not a whole number" : " is not a number"));
  }
  if (value < least || value > most) {
    refuse(*this, name, "=" + given + " does not fit the type that the kernel reads it as");
  }
  return value;
}

}  // namespace headrace::detail
