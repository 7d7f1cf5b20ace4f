#pragma once

#include <array>
#include <concepts>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

namespace headrace::launcher {

/// Builds a JSON object or array. Text is written as Latin-1, since a path may hold any bytes.
class Json {
 public:
  static Json object() { return {'{', '}'}; }
  static Json array() { return {'[', ']'}; }

  template <typename Value>
  Json& set(std::string_view name, const Value& value) {
    return append(spell(name) + ':' + spell(value));
  }

  template <typename Value>
  Json& add(const Value& value) {
    return append(spell(value));
  }

  [[nodiscard]] std::string text() const { return opened_ + closer_; }

 private:
  Json(char opener, char closer) : opened_(1, opener), closer_(closer) {}

  Json& append(const std::string& item) {
    if (opened_.size() > 1) opened_ += ',';
    opened_ += item;
    return *this;
  }

  static std::string spell(const Json& inner) { return inner.text(); }
  static std::string spell(bool flag) { return flag ? "true" : "false"; }
  static std::string spell(std::integral auto count) { return std::to_string(count); }

  static std::string spell(std::optional<double> number) {
    return number ? spell(*number) : "null";
  }

  static std::string spell(double number) {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.15g", number);
    return digits.data();
  }

  static std::string spell(std::string_view bytes) {
    std::string quoted = "\"";
    for (const char byte : bytes) {
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", static_cast<unsigned char>(byte));
      quoted += escape.data();
    }
    return quoted + '"';
  }

  std::string opened_;
  char closer_;
};

}  // namespace headrace::launcher
