#include "table_keys.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "key_numbers.hpp"

namespace headrace::detail {
namespace {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;
using Bytes = Array<std::uint8_t>;
using Bitmap = std::optional<std::pair<Bytes, std::size_t>>;

void require(bool fits) {
  if (!fits) throw std::invalid_argument("the arrays do not fit each other");
}

template <class T>
std::span<T> span_of(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

const char* chars_of(const Bytes& bytes) { return reinterpret_cast<const char*>(bytes.data()); }

std::string_view text_of(const Bytes& bytes) {
  return {chars_of(bytes), static_cast<std::size_t>(bytes.size())};
}

KeyNumbers::Validity validity_of(const Bitmap& bitmap, std::size_t rows) {
  if (!bitmap) return {};
  require(bitmap->second + rows <= 8 * text_of(bitmap->first).size());
  return {.bits = bitmap->first.data(), .offset = bitmap->second};
}

void add_fixed(KeyNumbers& numbers, Array<KeyId> out, const Bitmap& valid, const Bytes& cells,
               std::size_t width) {
  const auto ids = span_of(out);
  require(text_of(cells).size() == width * ids.size());
  numbers.add_fixed(chars_of(cells), width, validity_of(valid, ids.size()), ids);
}

template <class Offset>
void add_texts(KeyNumbers& numbers, Array<KeyId> out, const Bitmap& valid,
               const Array<Offset>& offsets, const Bytes& text) {
  const auto ids = span_of(out);
  require(offsets.size() == out.size() + 1);
  numbers.add_texts(offsets.data(), text_of(text), validity_of(valid, ids.size()), ids);
}

void add_views(KeyNumbers& numbers, Array<KeyId> out, const Bitmap& valid, const Bytes& views,
               const std::vector<Bytes>& buffers) {
  const auto ids = span_of(out);
  require(views.size() == 16 * out.size());
  std::vector<std::string_view> texts(buffers.size());
  std::ranges::transform(buffers, texts.begin(), text_of);
  numbers.add_views(chars_of(views), texts, validity_of(valid, ids.size()), ids);
}

/// A `str` goes by its characters, and any other object by its address.
void add_objects(KeyNumbers& numbers, Array<KeyId> out, const py::array& objects) {
  require(objects.dtype().kind() == 'O' && objects.ndim() == 1 && objects.size() == out.size());
  constexpr std::uint64_t kAddress = 7;
  constexpr std::size_t kRowsAhead = 16;
  const auto ids = span_of(out);
  const auto cell_at = [cells = static_cast<const char*>(objects.data()),
                        stride = objects.strides(0)](std::size_t row) {
    return cells + static_cast<py::ssize_t>(row) * stride;
  };
  const auto object_at = [=](std::size_t row) {
    void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), cell_at(row), sizeof(address));
    return static_cast<PyObject*>(address);
  };
  const auto bytes_of = [=](std::size_t row) -> KeyNumbers::Bytes {
    __builtin_prefetch(object_at(std::min(row + kRowsAhead, ids.size() - 1)));
    PyObject* const object = object_at(row);
    if (object == nullptr || !PyUnicode_CheckExact(object) || !PyUnicode_IS_COMPACT(object)) {
      return {.first = cell_at(row), .size = sizeof(void*), .kind = kAddress};
    }
    // The characters of a compact string follow its header.
    const std::size_t width = PyUnicode_KIND(object);
    return {.first = static_cast<const char*>(PyUnicode_DATA(object)),
            .size = width * static_cast<std::size_t>(PyUnicode_GET_LENGTH(object)),
            .kind = width,
            .has_lead = true};
  };
  numbers.add(bytes_of, {}, ids);
}

void renumber(Array<KeyId> ids, const Array<KeyId>& table) {
  const std::span numbers(table.data(), static_cast<std::size_t>(table.size()));
  for (KeyId& id : span_of(ids)) {
    require(id < numbers.size());
    id = numbers[id];
  }
}

void note_first_rows(Array<std::int64_t> first_rows, const Array<KeyId>& ids, std::int64_t row) {
  const auto rows = span_of(first_rows);
  for (const KeyId id : std::span(ids.data(), static_cast<std::size_t>(ids.size()))) {
    require(id < rows.size());
    if (rows[id] < 0) rows[id] = row;
    ++row;
  }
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
  module.def("renumber", renumber, ids, py::arg("table"));
  module.def("note_first_rows", note_first_rows, py::arg("first_rows").noconvert(), ids,
             py::arg("row"));
}

}  // namespace headrace::detail
