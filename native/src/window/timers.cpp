#include "headrace/window/timers.hpp"

#include <utility>

namespace headrace::detail {

bool Timers::take_due(Position watermark, std::vector<KeyId>& keys) {
  if (lists_.empty() || lists_.begin()->first > watermark) return false;
  keys = std::move(lists_.begin()->second);
  lists_.erase(lists_.begin());
  latest_ = nullptr;
  return true;
}

void Timers::find_list(Position time) {
  latest_ = &lists_[time];
  latest_time_ = time;
}

}  // namespace headrace::detail
