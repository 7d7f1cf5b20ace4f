#include "key_loops.hpp"

#include <Python.h>

#include <algorithm>
#include <cstring>

namespace headrace::detail {

void number_objects(KeyNumbers& numbers, const char* cells, std::ptrdiff_t stride,
                    std::span<KeyId> ids) {
  constexpr std::uint64_t kAddress = 7;
  constexpr std::size_t kRowsAhead = 16;
  const auto cell_at = [cells, stride](std::size_t row) {
    return cells + static_cast<std::ptrdiff_t>(row) * stride;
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

void renumber(std::span<KeyId> ids, std::span<const KeyId> numbers) {
  for (KeyId& id : ids) {
    require_fit(id < numbers.size());
    id = numbers[id];
  }
}

void note_first_rows(std::span<std::int64_t> rows, std::span<const KeyId> ids, std::int64_t row) {
  for (const KeyId id : ids) {
    require_fit(id < rows.size());
    if (rows[id] < 0) rows[id] = row;
    ++row;
  }
}

}  // namespace headrace::detail
