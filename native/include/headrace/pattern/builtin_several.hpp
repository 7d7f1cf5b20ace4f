#pragma once

#include <array>
#include <span>
#include <string>

#include "headrace/pattern/evaluation.hpp"
#include "headrace/pattern/query.hpp"
#include "headrace/window/sessions.hpp"
#include "headrace/window/values.hpp"

namespace headrace::detail {

/// Has room for each built-in aggregate once.
using SeveralCells = std::array<Cell, 10>;

/// Makes `query`, whose window is set and whose tuples are doubles, compute the aggregates called
/// `names` in one pass. Its results are `SeveralCells` in that order, or `Session`s of those.
void use_builtin_aggregates(Query& query, std::span<const std::string> names,
                            Evaluation evaluation);

// The cells of any result of built-in aggregates.
inline std::span<const Cell> cells_of(const Cell& cell) noexcept { return {&cell, 1}; }
inline std::span<const Cell> cells_of(std::span<const Cell> cells) noexcept { return cells; }
template <class Value>
std::span<const Cell> cells_of(const Session<Value>& session) noexcept {
  return cells_of(session.value);
}

}  // namespace headrace::detail
