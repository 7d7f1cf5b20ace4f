#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <optional>
#include <string_view>
#include <vector>

#include "bindings.hpp"
#include "key_loops.hpp"

namespace headrace::detail {
namespace {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using Bytes = Array<std::uint8_t>;
using Bitmap = std::optional<std::pair<Bytes, std::size_t>>;

template <class T>
std::span<T> span_of(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

const char* chars_of(const Bytes& bytes) { return reinterpret_cast<const char*>(bytes.data()); }

std::string_view text_of(const Bytes& bytes) {
  return {chars_of(bytes), static_cast<std::size_t>(bytes.size())};
}

KeyNumbers::Validity validity_of(const Bitmap& bitmap, std::size_t rows) {
  if (!bitmap) return {};
  require_fit(bitmap->second + rows <= 8 * text_of(bitmap->first).size());
  return {.bits = bitmap->first.data(), .offset = bitmap->second};
}

void add_fixed(KeyNumbers& numbers, Array<KeyId> out, const Bitmap& valid, const Bytes& cells,
               std::size_t width) {
  const auto ids = span_of(out);
  require_fit(text_of(cells).size() == width * ids.size());
  numbers.add_fixed(chars_of(cells), width, validity_of(valid, ids.size()), ids);
}

template <class Offset>
void add_texts(KeyNumbers& numbers, Array<KeyId> out, const Bitmap& valid,
               const Array<Offset>& offsets, const Bytes& text) {
  const auto ids = span_of(out);
  require_fit(offsets.size() == out.size() + 1);
  numbers.add_texts(offsets.data(), text_of(text), validity_of(valid, ids.size()), ids);
}

void add_views(KeyNumbers& numbers, Array<KeyId> out, const Bitmap& valid, const Bytes& views,
               const std::vector<Bytes>& buffers) {
  const auto ids = span_of(out);
  require_fit(views.size() == 16 * out.size());
  std::vector<std::string_view> texts(buffers.size());
  std::ranges::transform(buffers, texts.begin(), text_of);
  numbers.add_views(chars_of(views), texts, validity_of(valid, ids.size()), ids);
}

void add_objects(KeyNumbers& numbers, Array<KeyId> out, const py::array& objects) {
  require_fit(objects.dtype().kind() == 'O' && objects.ndim() == 1 && objects.size() == out.size());
  number_objects(numbers, static_cast<const char*>(objects.data()), objects.strides(0),
                 span_of(out));
}

}  // namespace

void bind_table_keys(py::module_& module) {
  // An array that is written to must not be a converted copy.
  const auto ids = py::arg("ids").noconvert();
  const py::arg valid("valid");
  const auto offsets = py::arg("offsets").noconvert();
  py::class_<KeyNumbers>(module, "KeyNumbers")
      .def(py::init())
      .def("add_fixed", add_fixed, ids, valid, py::arg("cells"), py::arg("width"))
      .def("add_texts", add_texts<std::uint32_t>, ids, valid, offsets, py::arg("text"))
      .def("add_texts", add_texts<std::uint64_t>, ids, valid, offsets, py::arg("text"))
      .def("add_views", add_views, ids, valid, py::arg("views"), py::arg("buffers"))
      .def("add_objects", add_objects, ids, py::arg("objects"))
      .def("__len__", [](const KeyNumbers& numbers) { return numbers.first_rows().size(); })
      .def("first_rows", [](const KeyNumbers& numbers) {
        return Array<std::int64_t>(std::ssize(numbers.first_rows()), numbers.first_rows().data());
      });
  module.def(
      "renumber",
      [](Array<KeyId> out, const Array<KeyId>& table) { renumber(span_of(out), span_of(table)); },
      ids, py::arg("table"));
  module.def(
      "note_first_rows",
      [](Array<std::int64_t> rows, const Array<KeyId>& keys, std::int64_t row) {
        note_first_rows(span_of(rows), span_of(keys), row);
      },
      py::arg("first_rows").noconvert(), ids, py::arg("row"));
}

}  // namespace headrace::detail
