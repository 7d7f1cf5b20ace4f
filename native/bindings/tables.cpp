#include <pybind11/numpy.h>

#include <string>
#include <tuple>
#include <vector>

#include "bindings.hpp"
#include "column_windows.hpp"
#include "convert.hpp"
#include "table_windows.hpp"

namespace headrace::detail {
namespace {

namespace py = pybind11;

constexpr std::size_t kTimesAtOnce = std::size_t{1} << 17;

void raise_pending_signal() {
  const py::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

using StatisticTuple = std::tuple<std::string, std::size_t, std::size_t, double>;

Table to_table(const Settings& settings, const Columns& columns) {
  Table table{.keys = {columns.get<std::uint8_t>("keys8"), columns.get<std::uint16_t>("keys16"),
                       columns.get<std::uint32_t>("keys32"), columns.get<std::uint64_t>("keys64")},
              .key_limit = settings.get<KeyId>("key_limit", 1),
              .times = columns.get<Position>("times"),
              .values = {}};
  for (;;) {
    const std::string number = std::to_string(table.values.size());
    const ValueColumn column{.reals = columns.get<double>("reals" + number),
                             .integers = columns.get<std::int64_t>("integers" + number),
                             .present = columns.get<bool>("present" + number)};
    if (column.reals.empty() && column.integers.empty()) return table;
    table.rows = std::max(column.reals.size(), column.integers.size());
    table.values.push_back(column);
  }
}

py::dict window_column(const py::array_t<double, py::array::c_style>& values, std::size_t length,
                       std::size_t slide, const std::string& aggregate, std::size_t threads,
                       bool with_bounds) {
  const ColumnQuery query{.values = {values.data(), static_cast<std::size_t>(values.size())},
                          .length = length,
                          .slide = slide,
                          .aggregate = aggregate,
                          .threads = threads};
  py::dict result;
  const auto column = [&](const char* name, bool is_real = false) {
    py::array array(is_real ? py::dtype::of<double>() : py::dtype::of<std::int64_t>(),
                    static_cast<py::ssize_t>(query.windows()));
    result[name] = array;
    return static_cast<std::int64_t*>(array.mutable_data());
  };
  ColumnResults results{.values = column("values", aggregate != "count")};
  if (with_bounds) {
    results.starts = column("starts");
    results.ends = column("ends");
    results.rows = column("rows");
  }
  {
    const py::gil_scoped_release released;
    compute_column_windows(query, results, raise_pending_signal);
  }
  return result;
}

py::dict window_table(const py::object& mapping, const py::object& buffers,
                      const std::vector<StatisticTuple>& statistics) {
  const Settings settings = to_settings(mapping);
  const BorrowedColumns input(buffers);
  TableQuery query{.window = settings.window({}),
                   .has_late_rows = settings.get<bool>("has_late_rows", false),
                   .statistics = {},
                   .pattern = settings.pattern(),
                   .run = settings.run()};
  for (const auto& [aggregate, column, weights, level] : statistics) {
    query.statistics.push_back({aggregate, column, weights, level});
  }
  TableWindows windows = [&] {
    const py::gil_scoped_release released;
    return compute_table_windows(to_table(settings, input.columns), query, raise_pending_signal);
  }();

  py::dict result;
  result["late"] = windows.late_rows;
  const auto array_for = [&]<class T>(T*& data) {
    py::array_t<T> array(static_cast<py::ssize_t>(windows.results.size()));
    data = array.mutable_data();
    return array;
  };
  SortedResults::Destination destination;
  result["keys"] = array_for(destination.keys);
  result["starts"] = array_for(destination.starts);
  if (query.window.sessions) result["ends"] = array_for(destination.ends);
  if (query.window.axis == Axis::time) result["rows"] = array_for(destination.rows);
  py::list results;
  for (const ValueKind kind : windows.kinds) {
    auto& column = destination.columns.emplace_back();
    const py::object values = array_for(column.values);
    if (kind == ValueKind::integer) {
      results.append(py::make_tuple(values, array_for(column.present)));
    } else {
      results.append(py::make_tuple(values.attr("view")("float64"), py::none()));
    }
  }
  result["results"] = results;
  {
    const py::gil_scoped_release released;
    windows.results.move_to(destination, raise_pending_signal);
  }
  return result;
}

}  // namespace

void bind_tables(py::module_& module) {
  py::register_exception<KeysNotDense>(module, "KeysNotDense");
  bind_table_keys(module);
  module.def("window_table", window_table);
  module.def("window_column", window_column);
  module.def(
      "time_spread",
      [](const py::array_t<Position, py::array::c_style>& times, std::size_t threads) {
        if (times.size() == 0) throw std::invalid_argument("there are no times");
        const std::span view(times.data(), static_cast<std::size_t>(times.size()));
        const py::gil_scoped_release released;
        const TimeSpread spread =
            running_spreads(view, kTimesAtOnce, threads, raise_pending_signal).back();
        return std::tuple(spread.earliest, spread.latest, spread.worst_lateness);
      },
      py::arg("times"), py::arg("threads") = 1);
}

}  // namespace headrace::detail
