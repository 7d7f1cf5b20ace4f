#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace headrace::detail {

/// One worker's values by a user's key. The entries lie in one array, in the order of their first
/// use, and a small open-addressed index leads to them. Keys go only all at once.
template <class Key, class Value>
class KeyTable {
 public:
  /// A new key's value is `Value{}`. The reference is valid until the next call.
  Value& operator[](const Key& key) {
    const std::uint32_t hash = hash_of(key);
    const std::uint32_t entry = slots_[place_of(key, hash)].entry;
    return entry != kFree ? entries_[entry - 1].value : insert(key, hash);
  }

  [[nodiscard]] const Value* find(const Key& key) const {
    const std::uint32_t entry = slots_[place_of(key, hash_of(key))].entry;
    return entry != kFree ? &entries_[entry - 1].value : nullptr;
  }

  /// Keeps the memory.
  void clear() noexcept {
    entries_.clear();
    std::fill(slots_.begin(), slots_.end(), Slot{});
  }

 private:
  static constexpr std::uint32_t kFree = 0;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t entry = kFree;  // counted from 1
  };

  struct Entry {
    explicit Entry(const Key& key) : key(key) {}  // NOLINT(modernize-pass-by-value)

    Key key;
    Value value{};
  };

  /// The standard hash of an integer is the integer, so it needs spreading.
  static std::uint32_t hash_of(const Key& key) {
    return static_cast<std::uint32_t>((std::hash<Key>{}(key) * 0x9E3779B97F4A7C15ULL) >> 32);
  }

  [[nodiscard]] std::size_t place_of(const Key& key, std::uint32_t hash) const {
    for (std::size_t place = hash >> shift_;; place = (place + 1) & (slots_.size() - 1)) {
      const Slot slot = slots_[place];
      if (slot.entry == kFree) return place;
      if (slot.hash == hash && entries_[slot.entry - 1].key == key) return place;
    }
  }

  [[gnu::noinline]] Value& insert(const Key& key, std::uint32_t hash) {
    if (2 * entries_.size() >= slots_.size()) grow();
    Value& value = entries_.emplace_back(key).value;
    put({.hash = hash, .entry = static_cast<std::uint32_t>(entries_.size())});
    return value;
  }

  void put(Slot slot) noexcept {
    std::size_t place = slot.hash >> shift_;
    while (slots_[place].entry != kFree) place = (place + 1) & (slots_.size() - 1);
    slots_[place] = slot;
  }

  void grow() {
    if (shift_ == 0) throw std::length_error("a worker has more than 2^31 keys");
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    --shift_;
    for (const Slot slot : old) {
      if (slot.entry != kFree) put(slot);
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(8);
  int shift_ = 29;
  std::vector<Entry> entries_;
};

}  // namespace headrace::detail
