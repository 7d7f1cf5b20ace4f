#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/pattern/key_dictionary.hpp"

namespace headrace::detail {

/// Gives each row the id of its key. Under time windows it gives up the ids of finished keys
/// whenever its table fills, so memory follows the live keys, not all that were ever seen.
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
    Table table = table_;  // in registers, where no store can change it
    for (std::size_t row = 0; row < tuples.size(); ++row) {
      const Key& key = std::invoke(key_of_, tuples[row]);
      Slot* slot = &table.find(key);
      if (!slot->key) [[unlikely]] {
        slot = &insert(key);
        table = table_;
      }
      ids[row] = slot->id;
      if (times != nullptr) slot->latest = std::max(slot->latest, times[row]);
    }
    Batch keyed = batch;
    keyed.keys = ids_.data();
    keyed.key_limit = key_limit_;
    out().send(keyed);
  }

 private:
  struct Slot {
    std::optional<Key> key;
    KeyId id = 0;
    Position latest = kBeforeAll;
  };

  static constexpr std::size_t kFewestSlots = 1024;

  struct Table {
    explicit Table(std::vector<Slot>& all)
        : slots(all.data()),
          mask(all.size() - 1),
          shift(std::countl_zero(std::uint64_t{all.size()}) + 1) {}

    [[nodiscard]] Slot& find(const Key& key) const {
      // The standard hash of an integer is the integer, so it needs spreading.
      std::size_t index = (std::hash<Key>{}(key) * 0x9E3779B97F4A7C15ULL) >> shift;
      while (slots[index].key && !(*slots[index].key == key)) [[unlikely]] {
        index = (index + 1) & mask;
      }
      return slots[index];
    }

    Slot* slots;
    std::size_t mask;
    int shift;
  };

  [[gnu::noinline]] Slot& insert(const Key& key) {
    // A sparse table makes a second probe, and so a missed branch, rare.
    if (4 * used_ >= slots_.size()) rebuild();
    Slot& slot = table_.find(key);
    slot.id = dictionary_.acquire(key);
    slot.key.emplace(key);
    key_limit_ = std::max(key_limit_, slot.id + 1);
    ++used_;
    return slot;
  }

  void rebuild() {
    // A row of this batch whose id is given up here is below the watermark, and will be dropped.
    const Position delivered = dictionary_.delivered();
    for (Slot& slot : slots_) {
      if (!slot.key || delivered == kBeforeAll || slot.latest > delivered - length_) continue;
      dictionary_.release(slot.id);
      slot.key.reset();
      --used_;
    }
    const std::size_t size = std::max(kFewestSlots, std::bit_ceil(6 * used_));
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(size));
    table_ = Table(slots_);
    for (Slot& slot : old) {
      if (slot.key) table_.find(*slot.key) = std::move(slot);
    }
  }

  KeyOf key_of_;
  KeyDictionary<Key>& dictionary_;
  const Position length_;
  std::vector<Slot> slots_ = std::vector<Slot>(kFewestSlots);
  Table table_{slots_};
  std::size_t used_ = 0;
  KeyId key_limit_ = 1;
  std::vector<KeyId> ids_;
};

}  // namespace headrace::detail
