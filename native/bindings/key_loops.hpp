#pragma once

// The loops of table_keys.cpp. They are apart from pybind11, so that only they are fully optimised.

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "key_numbers.hpp"

namespace headrace::detail {

inline void require_fit(bool fits) {
  if (!fits) throw std::invalid_argument("the arrays do not fit each other");
}

/// `cells` hold Python objects. A `str` goes by its characters, and any other by its address.
void number_objects(KeyNumbers& numbers, const char* cells, std::ptrdiff_t stride,
                    std::span<KeyId> ids);

void renumber(std::span<KeyId> ids, std::span<const KeyId> numbers);

void note_first_rows(std::span<std::int64_t> rows, std::span<const KeyId> ids, std::int64_t row);

}  // namespace headrace::detail
