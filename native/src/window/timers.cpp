#include "headrace/window/timers.hpp"

#include <utility>

namespace headrace::detail {

bool Timers::take_due(Position watermark, std::vector<KeyId>& keys) {
  if (lists_.empty() || lists_.begin()->first > watermark) return false;
  spare_ = lists_.extract(lists_.begin());
  keys.swap(spare_.mapped());
  latest_ = nullptr;
  return true;
}

void Timers::find_list(Position time) {
  if (spare_ && !lists_.contains(time)) {
    spare_.key() = time;
    spare_.mapped().clear();
    lists_.insert(std::exchange(spare_, {}));
  }
  latest_ = &lists_[time];
  latest_time_ = time;
}

}  // namespace headrace::detail
