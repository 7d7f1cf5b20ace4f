#include <pybind11/stl.h>

#include <array>
#include <fstream>

#include "bindings.hpp"
#include "headrace/channel/doorbell.hpp"
#include "headrace/channel/queues.hpp"
#include "headrace/memory/allocator.hpp"
#include "runtime.hpp"

namespace headrace::detail {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

py::dict to_dict(const KeyDeclaration& key) {
  constexpr std::array kTypes = {"flag", "count", "number", "time", "choice", "text"};
  return py::dict("name"_a = key.name, "type"_a = kTypes.at(static_cast<std::size_t>(key.type)),
                  "help"_a = key.help, "least"_a = key.least, "most"_a = key.most,
                  "choices"_a = key.choices, "default"_a = key.fallback,
                  "conditions"_a = key.conditions, "traits"_a = key.traits);
}

py::dict to_dict(const ColumnDeclaration& column) {
  return py::dict("name"_a = column.name, "group"_a = column.group, "label"_a = column.label,
                  "unit"_a = column.unit, "kind"_a = column.type, "help"_a = column.help,
                  "after"_a = column.after);
}

py::dict to_dict(const Declaration& part) {
  py::list keys;
  py::list columns;
  for (const KeyDeclaration& key : part.keys) keys.append(to_dict(key));
  for (const ColumnDeclaration& column : part.columns) columns.append(to_dict(column));
  return py::dict("kind"_a = part.kind, "name"_a = part.name, "description"_a = part.description,
                  "keys"_a = keys, "columns"_a = columns, "traits"_a = part.traits,
                  "defaults"_a = part.defaults, "ignored_keys"_a = part.ignored_keys);
}

py::list built_in_parts() {
  py::list all;
  const auto add = [&](const auto& registry) {
    for (const Declaration& part : registry.built_in()) all.append(to_dict(part));
  };
  add(workload_parts());
  add(runtime_parts());
  add(wait_policies());
  add(allocator_parts());
  add(queues());
  return all;
}

template <class Kind>
std::string fault_of(const Kind& part, const KeyMap& keys, const std::string& log) {
  if (part.make == nullptr) return "it makes nothing; call part.makes<YourClass>()";
  return check_conformance(part, KeyValues(part, keys), [log](const std::string& property) {
    std::ofstream(log, std::ios::app) << property << '\n';
  });
}

/// The file `log` gets a line for each property, before that is checked.
std::string check(const std::string& kind, const std::string& value, const KeyMap& keys,
                  const std::string& log) {
  if (kind == "wait") return fault_of(wait_policies().find(value), keys, log);
  if (kind == "allocator") return fault_of(allocator_parts().find(value), keys, log);
  if (kind == "queue") return fault_of(queues().find(value), keys, log);
  throw std::invalid_argument("a " + kind + " has no conformance check");
}

}  // namespace

void bind_parts(py::module_& module) {
  module.def("parts", built_in_parts);
  module.def("load_part", [](const std::string& value, const std::string& library) {
    return to_dict(load_part(value, library));
  });
  module.def("check_part", check);
}

}  // namespace headrace::detail
