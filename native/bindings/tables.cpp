#include <pybind11/numpy.h>

#include <string>
#include <tuple>

#include "bindings.hpp"
#include "column_windows.hpp"
#include "convert.hpp"
#include "table_keys.hpp"
#include "table_windows.hpp"

namespace headrace::detail {
namespace {

namespace py = pybind11;

void raise_pending_signal() {
  const py::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

Table to_table(const Settings& settings, const Columns& columns) {
  Table table{.narrow_keys = columns.get<std::uint32_t>("keys32"),
              .wide_keys = columns.get<std::uint64_t>("keys64"),
              .key_limit = settings.get<KeyId>("key_limit", 1),
              .times = columns.get<Position>("times"),
              .reals = columns.get<double>("reals"),
              .integers = columns.get<std::int64_t>("integers"),
              .present = columns.get<bool>("present")};
  table.rows = std::max(table.reals.size(), table.integers.size());
  return table;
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

py::dict window_table(const py::object& mapping, const py::object& buffers) {
  const Settings settings = to_settings(mapping);
  const BorrowedColumns input(buffers);
  const TableQuery query{.window = settings.window({}),
                         .aggregate = settings.get<std::string>("aggregate", ""),
                         .pattern = settings.pattern(),
                         .run = settings.run()};
  TableWindows windows = [&] {
    const py::gil_scoped_release released;
    return compute_table_windows(to_table(settings, input.columns), query, raise_pending_signal);
  }();

  py::dict result;
  result["late"] = windows.late_rows;
  const auto column = [&]<class T>(const char* name, T*& data) {
    py::array_t<T> array(static_cast<py::ssize_t>(windows.results.size()));
    data = array.mutable_data();
    result[name] = array;
  };
  SortedResults::Destination destination;
  column("keys", destination.keys);
  column("starts", destination.starts);
  column("values", destination.values);
  if (query.window.axis == Axis::time) column("rows", destination.rows);
  if (windows.integer_results) {
    column("present", destination.present);
  } else {
    result["values"] = result["values"].attr("view")("float64");
  }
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
  module.def("time_spread", [](const py::array_t<Position, py::array::c_style>& times) {
    if (times.size() == 0) throw std::invalid_argument("there are no times");
    const std::span view(times.data(), static_cast<std::size_t>(times.size()));
    const py::gil_scoped_release released;
    const TimeSpread spread = spread_of(view);
    return std::tuple(spread.earliest, spread.latest, spread.worst_lateness);
  });
}

}  // namespace headrace::detail
