#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "trial/settings.hpp"

namespace headrace::detail {

inline Settings to_settings(const pybind11::object& mapping) {
  return Settings(pybind11::dict(mapping).cast<std::map<std::string, Settings::Value>>());
}

/// Python buffers, held for as long as their bytes are in use.
class BorrowedColumns {
 public:
  explicit BorrowedColumns(const pybind11::object& mapping) {
    for (const auto& [name, buffer] : pybind11::dict(mapping)) {
      const auto& view = views_.emplace_back(buffer.cast<pybind11::buffer>().request());
      if (view.ndim != 1 || (view.size > 1 && view.strides[0] != view.itemsize)) {
        throw std::invalid_argument("a column must be one contiguous array");
      }
      columns.set(name.cast<std::string>(), {static_cast<const std::byte*>(view.ptr),
                                             static_cast<std::size_t>(view.size * view.itemsize)});
    }
  }

  Columns columns;

 private:
  std::vector<pybind11::buffer_info> views_;
};

}  // namespace headrace::detail
