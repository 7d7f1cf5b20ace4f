#include "headrace/window/result_columns.hpp"

namespace headrace::detail {

void ResultColumns::relabel(const WindowTask& task) noexcept {
  if (task.mappers > 1) {
    for (std::size_t i = 0; i < size_; ++i) {
      // Partials go in the order of their last rows, so the tuple that fires the window is last.
      const Position rows_after =
          (positions_[i] + keys_[i] + task.mappers - task.mapper) % task.mappers;
      positions_[i] = (positions_[i] + 1) * task.mappers - 1 - rows_after;
    }
  }
  if (task.merged_mappers > 1) {
    for (std::size_t i = 0; i < size_; ++i) positions_[i] /= task.merged_mappers;
  }
  if (task.key_replicas > 1) {
    for (std::size_t i = 0; i < size_; ++i)
      keys_[i] = keys_[i] * task.key_replicas + task.key_replica;
  }
}

}  // namespace headrace::detail
