#pragma once

#include <map>
#include <vector>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

/// Keys that wait for the watermark. Windows end at few distinct times, so each time has a list.
class Timers {
 public:
  void set(KeyId key, Position time) {
    if (latest_ == nullptr || latest_time_ != time) find_list(time);
    latest_->push_back(key);
  }

  /// Moves the earliest list into `keys`, if its time is not after `watermark`.
  bool take_due(Position watermark, std::vector<KeyId>& keys);

 private:
  void find_list(Position time);

  using Lists = std::map<Position, std::vector<KeyId>>;

  Lists lists_;
  Lists::node_type spare_;  // so that due windows wait for no call to the allocator
  std::vector<KeyId>* latest_ = nullptr;
  Position latest_time_ = 0;
};

}  // namespace headrace::detail
