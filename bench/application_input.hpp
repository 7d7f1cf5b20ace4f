#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "application/built_application.hpp"

namespace headrace::bench {

/// A lap of what an application generates, in the columns that `input.save_to` would write.
class ApplicationInput {
 public:
  explicit ApplicationInput(const std::map<std::string, detail::Settings::Value>& keys)
      : settings_(keys), application_(settings_, &no_file_) {}

  [[nodiscard]] std::size_t rows() const { return application_->input.count; }

  /// Its texts last as long as this object.
  [[nodiscard]] detail::ColumnCells column(std::size_t index) const {
    detail::ColumnCells cells;
    cells.words.resize(rows());
    cells.texts.resize(rows());
    const detail::Batch all{.type = application_->input.type,
                            .tuples = application_->input.first.get(),
                            .size = static_cast<std::uint32_t>(rows())};
    application_->saved.front().columns.at(index).read(all, cells);
    return cells;
  }

 private:
  detail::Settings settings_;
  detail::Columns no_file_;
  detail::BuiltApplication application_;
};

}  // namespace headrace::bench
