#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "headrace/graph/stage_nodes.hpp"
#include "headrace/pattern/key_dictionary.hpp"
#include "headrace/table/flat_table.hpp"

namespace headrace::detail {

/// Gives each row the id of its key. Under time windows it gives up the ids of finished keys
/// whenever its keys have doubled, so memory follows the live keys, not all that were ever seen.
template <class T, class Key, class KeyOf>
class KeyEncoder final : public Node {
 public:
  KeyEncoder(KeyOf key_of, KeyDictionary<Key>& dictionary, Position window_length)
      : key_of_(std::move(key_of)), dictionary_(dictionary), length_(window_length) {}

  void process(const Batch& batch) override {
    if (ids_.size() < batch.size) ids_.resize(batch.size);
    const auto tuples = batch.tuples_as<T>();
    const Position* const times = batch.positions;
    KeyId* const ids = ids_.data();
    auto table = table_.view();  // in registers, where no store can change it
    LightLoop loop(batch, tuples.size());
    for (std::size_t row = 0; row < tuples.size(); ++row) {
      loop.fetch();
      const Key& key = call(key_of_, tuples[row]);
      auto& slot = table.find(key);
      Entry* entry = &slot.value;
      if (!slot.key) [[unlikely]] {
        entry = &insert(key);
        table = table_.view();
      }
      ids[row] = entry->id;
      if (times != nullptr) entry->latest = std::max(entry->latest, times[row]);
    }
    Batch keyed = batch;
    keyed.keys = ids_.data();
    keyed.key_limit = key_limit_;
    out().send(keyed);
  }

 private:
  struct Entry {
    KeyId id = 0;
    Position latest = kBeforeAll;
  };

  static constexpr std::size_t kFewestKeysToCheck = 256;

  [[gnu::noinline]] Entry& insert(const Key& key) {
    if (table_.size() >= next_check_) give_up_finished_keys();
    const KeyId id = dictionary_.acquire(key);
    key_limit_ = std::max(key_limit_, id + 1);
    return table_[key] = {.id = id};
  }

  void give_up_finished_keys() {
    // A row of this batch whose id is given up here is below the watermark, and will be dropped.
    const Position delivered = dictionary_.delivered();
    const auto gives_up = [&](const Key& /*key*/, const Entry& entry) {
      const bool is_finished = delivered != kBeforeAll && entry.latest <= delivered - length_;
      if (is_finished) dictionary_.release(entry.id);
      return is_finished;
    };
    table_.erase_if(gives_up);
    next_check_ = std::max(kFewestKeysToCheck, 2 * table_.size());
  }

  KeyOf key_of_;
  KeyDictionary<Key>& dictionary_;
  const Position length_;
  FlatTable<Key, Entry> table_;
  std::size_t next_check_ = kFewestKeysToCheck;
  KeyId key_limit_ = 1;
  std::vector<KeyId> ids_;
};

}  // namespace headrace::detail
