#include "headrace/part.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <deque>
#include <mutex>
#include <stdexcept>

#include "headrace/platform/registry.hpp"

namespace headrace {

struct detail::CounterShares {
  std::mutex mutex;
  std::deque<Counter> all;
};

namespace {

KeyDeclaration& add_key(Declaration& part, std::string name, KeyDeclaration::Type type,
                        std::string help) {
  KeyDeclaration& key = part.keys.emplace_back();
  key.name = std::move(name);
  key.type = type;
  key.help = std::move(help);
  return key;
}

KeyDeclaration& with_range(KeyDeclaration& key, KeyValue least, KeyValue most) {
  key.least = std::move(least);
  key.most = std::move(most);
  return key;
}

KeyValue as_real(const KeyValue& value) {
  const auto* whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr ? KeyValue(static_cast<double>(*whole)) : value;
}

KeyValue seconds_as_nanos(const KeyValue& value) {
  constexpr double kLongestSeconds = 1e9;
  const KeyValue real = as_real(value);
  const auto* seconds = std::get_if<double>(&real);
  if (seconds == nullptr) return value;
  return Nanos{std::llround(std::clamp(*seconds, -kLongestSeconds, kLongestSeconds) * kSecond)};
}

bool fits(const KeyDeclaration& key, const KeyValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  switch (key.type) {
    case KeyDeclaration::Type::flag:
      return std::holds_alternative<bool>(value);
    case KeyDeclaration::Type::text:
      return text != nullptr;
    case KeyDeclaration::Type::choice:
      return text != nullptr && std::ranges::find(key.choices, *text) != key.choices.end();
    default:  // A variant orders by type first, so this checks the type too.
      return key.least <= value && value <= key.most;
  }
}

auto& loaded_parts() {
  static std::map<std::string, const Declaration*, std::less<>> parts;
  return parts;
}

}  // namespace

KeyDeclaration& KeyDeclaration::by_default(KeyValue value) {
  fallback = type == Type::number ? as_real(value) : std::move(value);
  return *this;
}

KeyDeclaration& KeyDeclaration::when(std::string other, KeyValue value) {
  conditions.emplace_back(std::move(other), std::move(value));
  return *this;
}

KeyDeclaration& KeyDeclaration::unless(std::string other) {
  conditions.emplace_back(std::move(other), std::nullopt);
  return *this;
}

KeyDeclaration& KeyDeclaration::trait(std::string trait, KeyValue value) {
  traits[std::move(trait)] = std::move(value);
  return *this;
}

Declaration::Declaration(std::string_view kind) : kind(kind) {}

Declaration::~Declaration() = default;

KeyDeclaration& Declaration::flag(std::string key, std::string help) {
  return add_key(*this, std::move(key), KeyDeclaration::Type::flag, std::move(help));
}

KeyDeclaration& Declaration::count(std::string key, std::int64_t least, std::int64_t most,
                                   std::string help) {
  return with_range(add_key(*this, std::move(key), KeyDeclaration::Type::count, std::move(help)),
                    least, most);
}

KeyDeclaration& Declaration::number(std::string key, double least, double most, std::string help) {
  return with_range(add_key(*this, std::move(key), KeyDeclaration::Type::number, std::move(help)),
                    least, most);
}

KeyDeclaration& Declaration::time(std::string key, Nanos least, Nanos most, std::string help) {
  return with_range(add_key(*this, std::move(key), KeyDeclaration::Type::time, std::move(help)),
                    least, most);
}

KeyDeclaration& Declaration::choice(std::string key, std::vector<std::string> choices,
                                    std::string help) {
  KeyDeclaration& added =
      add_key(*this, std::move(key), KeyDeclaration::Type::choice, std::move(help));
  added.choices = std::move(choices);
  return added;
}

KeyDeclaration& Declaration::text(std::string key, std::string help) {
  return add_key(*this, std::move(key), KeyDeclaration::Type::text, std::move(help));
}

void Declaration::counter(const std::string& counter) {
  const auto is_plain = [](unsigned char letter) {
    return letter == '_' || (letter < 128 && std::isalnum(letter) != 0);
  };
  if (counter.empty() || !std::ranges::all_of(counter, is_plain)) {
    throw std::invalid_argument("its counter '" + counter +
                                "' needs a name of letters, digits and _");
  }
  if (counter.ends_with("_low") || counter.ends_with("_high")) {
    throw std::invalid_argument("its counter '" + counter +
                                "' ends in _low or _high, as the bounds of a summary do");
  }
  counters[counter] = std::make_shared<detail::CounterShares>();
}

std::map<std::string, std::int64_t> Declaration::counts() const {
  std::map<std::string, std::int64_t> sums;
  for (const auto& [counter, shares] : counters) {
    std::int64_t& sum = sums[name + ".counter." + counter];
    const std::scoped_lock lock(shares->mutex);
    for (const Counter& share : shares->all) sum += share.count();
  }
  return sums;
}

void Declaration::trait(std::string trait, KeyValue value) {
  traits[std::move(trait)] = std::move(value);
}

bool Declaration::has(std::string_view trait) const {
  const auto found = traits.find(trait);
  return found != traits.end() && found->second != KeyValue(false);
}

void Declaration::default_for(std::string key, KeyValue value) {
  defaults[std::move(key)] = std::move(value);
}

KeyValues::KeyValues(const Declaration& part, const KeyMap& given) : part_(&part) {
  for (const KeyDeclaration& key : part.keys) {
    const std::string name = part.name + "." + key.name;
    std::optional<KeyValue> value = key.fallback;
    if (const auto found = given.find(name); found != given.end()) {
      value = key.type == KeyDeclaration::Type::number ? as_real(found->second) : found->second;
      if (key.type == KeyDeclaration::Type::time) value = seconds_as_nanos(found->second);
    }
    if (!value) continue;
    if (!fits(key, *value)) {
      const auto* text = std::get_if<std::string>(&*value);
      if (text != nullptr && !key.choices.empty()) {
        detail::throw_unknown_name(name, *text, key.choices);
      }
      throw std::invalid_argument(name + " is out of range, or of the wrong type");
    }
    values_[key.name] = *std::move(value);
  }
}

bool KeyValues::has(std::string_view key) const { return values_.contains(key); }

bool KeyValues::flag(std::string_view key) const {
  return std::get<bool>(get(key, KeyDeclaration::Type::flag));
}

std::int64_t KeyValues::count(std::string_view key) const {
  return std::get<std::int64_t>(get(key, KeyDeclaration::Type::count));
}

double KeyValues::number(std::string_view key) const {
  return std::get<double>(get(key, KeyDeclaration::Type::number));
}

Nanos KeyValues::time(std::string_view key) const {
  return std::get<Nanos>(get(key, KeyDeclaration::Type::time));
}

const std::string& KeyValues::choice(std::string_view key) const {
  return std::get<std::string>(get(key, KeyDeclaration::Type::choice));
}

const std::string& KeyValues::text(std::string_view key) const {
  return std::get<std::string>(get(key, KeyDeclaration::Type::text));
}

Counter& KeyValues::counter(std::string_view counter) const {
  const auto found = part_->counters.find(counter);
  if (found == part_->counters.end()) {
    throw std::invalid_argument("the counter " + std::string(counter) +
                                " is not declared with part.counter");
  }
  const std::scoped_lock lock(found->second->mutex);
  return found->second->all.emplace_back();
}

const KeyValue& KeyValues::get(std::string_view key, KeyDeclaration::Type type) const {
  const auto declared = std::ranges::find(part_->keys, key, &KeyDeclaration::name);
  const bool is_declared = declared != part_->keys.end() && declared->type == type;
  if (is_declared && has(key)) return values_.find(key)->second;
  throw std::invalid_argument(
      part_->name + "." + std::string(key) +
      (is_declared ? " is not set, and has no default" : " is not declared with that type"));
}

const Declaration& detail::load_part(const std::string& value, const std::string& library) {
  void* opened = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (opened == nullptr) {
    throw std::invalid_argument(std::string("it cannot be loaded: ") + dlerror());
  }
  void* entry = dlsym(opened, "headrace_part");
  if (entry == nullptr) throw std::invalid_argument("it declares no part");
  Declaration& part = *reinterpret_cast<Declaration* (*)()>(entry)();
  const std::string file = value.substr(value.rfind('/') + 1);
  part.name = file.substr(0, file.rfind('.'));
  loaded_parts()[value] = &part;
  return part;
}

const Declaration* detail::loaded_part(std::string_view kind, std::string_view value) noexcept {
  const auto found = loaded_parts().find(value);
  return found != loaded_parts().end() && found->second->kind == kind ? found->second : nullptr;
}

}  // namespace headrace
