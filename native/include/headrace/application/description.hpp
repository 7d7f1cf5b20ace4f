#pragma once

// What a trial and an application tell each other, with the application's types erased.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headrace/application/column.hpp"
#include "headrace/application/row.hpp"
#include "headrace/part.hpp"
#include "headrace/pattern/stage.hpp"

namespace headrace::detail {

struct ApplicationContext {
  KeyValues keys;
  std::uint64_t seed = 0;
  std::size_t workers = 1;
  std::size_t sources = 1;
  Nanos time_step = 0;
  Nanos lateness = 0;
  bool is_planning = true;
  std::optional<FileRows> file{};  ///< without rows while planning
  std::function<std::vector<std::uint32_t>()> draw_keys{};

  /// Set anew before each run of the graph.
  Query::SourceFactory make_source{};
};

/// Rows of any type, and what keeps them.
struct OwnedRows {
  OwnedRows() = default;

  template <class T>
  explicit OwnedRows(std::vector<T> all) : type(&kTupleType<T>), count(all.size()) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(all));
    first = std::shared_ptr<const void>(kept, kept->data());
  }

  const TupleType* type = nullptr;
  std::size_t count = 0;
  std::shared_ptr<const void> first;
};

/// A file of `input.save_to`.
struct SavedTable {
  std::string name;
  std::vector<ColumnReader> columns;
  const TupleType* type = nullptr;
  std::optional<OwnedRows> rows{};  ///< if not those that the source sent
  std::function<bool(const void* tuple)> keeps{};
};

struct ApplicationReference {
  using Take = std::function<void(const Batch&)>;

  const TupleType* input_type = nullptr;
  const TupleType* result_type = nullptr;
  std::size_t tuples = 0;

  /// `next` gives the input, and then an empty batch.
  std::function<void(const std::function<Batch()>& next, const Take& add, const Take& allow)> run;
};

/// How an application lets its input be dealt to several sources.
struct Dealing {
  const TupleType* type = nullptr;  ///< null if in turn
  std::function<std::size_t(const void* tuple)> hash_of_key;
};

struct ApplicationDescription {
  OwnedRows input;
  std::optional<std::vector<Nanos>> times;

  /// See `Lap::in_lap`.
  std::function<const void*(const Batch& rows, LapStart lap)> in_lap;
  std::optional<Dealing> dealing;

  StagePtr first_stage;
  StagePtr last_stage;
  const TupleType* result_type = nullptr;
  std::vector<ColumnReader> columns;

  std::vector<SavedTable> saved;
  std::optional<ApplicationReference> reference;
  double relative_tolerance = 1e-9;
  double absolute_tolerance = 0;
  bool state_grows = false;
};

}  // namespace headrace::detail
