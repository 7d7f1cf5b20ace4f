#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "headrace/platform/cpu.hpp"

namespace headrace {

enum class InsertStatus : std::uint8_t { inserted, present, full };

template <class Value>
struct InsertResult {
  InsertStatus status;
  /// What the table holds for the key: the earlier value if `present`, and null if `full`.
  const Value* value;
};

/// A hash table of fixed capacity for values that are computed once and read often, after
/// Kočička's description of LSU3shell's `HashFixed`. Any threads may call it at once: a look-up
/// takes no lock and writes nothing, and inserts share one lock. Entries never move, change or go,
/// so a pointer to a value is good for as long as the table is.
///
/// The original chains its entries, which takes two cache misses or more to reach one. Here a byte
/// of each key's hash says which slot to read, and the likeliest slots are fetched meanwhile.
template <class Key, class Value, class Hash = std::hash<Key>>
class FixedTable {
 public:
  /// Throws `std::length_error` if `capacity` is 2^32 or more.
  explicit FixedTable(std::size_t capacity, Hash hash = Hash())
      : capacity_(checked(capacity)),
        group_count_((capacity / kEntriesPerGroup) + 1),
        groups_(group_count_),
        hash_(std::move(hash)),
        slots_(static_cast<Entry*>(operator new(group_count_ * kSlotsPerGroup * sizeof(Entry),
                                                kAlignment))) {}

  FixedTable(const FixedTable&) = delete;
  FixedTable& operator=(const FixedTable&) = delete;

  ~FixedTable() {
    for (std::size_t group = 0; group < group_count_; ++group) {
      const Tags tags = groups_[group].load(std::memory_order_relaxed);
      for (std::size_t slot = 0; slot < kSlotsPerGroup; ++slot) {
        if (is_used(tags, slot)) std::destroy_at(slots_of(group) + slot);
      }
    }
    operator delete(slots_, kAlignment);
  }

  /// Null if `key` is absent.
  [[nodiscard]] const Value* find(const Key& key) const { return find_from(home_of(key), key); }

  /// Stores `value` unless the table has `key` already, or no room for it.
  [[nodiscard]] InsertResult<Value> insert(const Key& key, Value value) {
    const Home home = home_of(key);
    // Read before the search, so that a full table is known not to have gained `key` since.
    const bool was_full = full_.load(std::memory_order_acquire);
    if (const Value* stored = find_from(home, key)) return {InsertStatus::present, stored};
    if (was_full) return {InsertStatus::full, nullptr};

    const auto lock = lock_for_insert();
    if (const Value* stored = find_from(home, key)) return {InsertStatus::present, stored};
    const std::size_t entries = size_.load(std::memory_order_relaxed);
    if (entries == capacity_) return {InsertStatus::full, nullptr};
    std::size_t group = home.group;
    while (is_full(groups_[group].load(std::memory_order_relaxed))) group = after(group);
    const Tags tags = groups_[group].load(std::memory_order_relaxed);
    std::size_t slot = home.slot;
    for (std::size_t distance = 1; is_used(tags, slot); ++distance) slot = home.slot ^ distance;
    const Entry* entry = new (slots_of(group) + slot) Entry{key, std::move(value)};
    // Pairs with the acquire load in find_from(): who sees the tag sees the entry.
    groups_[group].store(tags | (home.tag << (8 * slot)), std::memory_order_release);
    // Pairs with the acquire load in size(): who counts the entry also finds it.
    size_.store(entries + 1, std::memory_order_release);
    // Pairs with the acquire load above: who sees a full table finds all its entries.
    if (entries + 1 == capacity_) full_.store(true, std::memory_order_release);
    return {InsertStatus::inserted, &entry->value};
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  /// A byte for each slot of a group: 0 if it is free, else a set bit above seven of its key's
  /// hash.
  using Tags = std::uint64_t;

  struct Entry {
    Key key;
    Value value;
  };

  /// A key is in the first group from this one on that had room when it came, and near `slot`.
  struct Home {
    std::size_t group;
    std::size_t slot;
    Tags tag;
  };

  static constexpr std::size_t kSlotsPerGroup = sizeof(Tags);
  static constexpr std::size_t kEntriesPerGroup = 6;  // on average, so some group always has room
  static constexpr int kMostPauses = 256;
  static constexpr Tags kLowBits = 0x0101010101010101;
  static constexpr Tags kHighBits = kLowBits << 7;
  static constexpr std::align_val_t kAlignment{std::max(alignof(Entry), detail::kCacheLine)};

  static std::size_t checked(std::size_t capacity) {
    if (capacity > std::numeric_limits<std::uint32_t>::max()) {
      throw std::length_error("a FixedTable holds fewer than 2^32 entries, not " +
                              std::to_string(capacity));
    }
    return capacity;
  }

  static bool is_full(Tags tags) noexcept { return (tags & kHighBits) == kHighBits; }
  static bool is_used(Tags tags, std::size_t slot) noexcept {
    return ((tags >> (8 * slot)) & 0x80) != 0;
  }

  Entry* slots_of(std::size_t group) const noexcept { return slots_ + (group * kSlotsPerGroup); }
  std::size_t after(std::size_t group) const noexcept {
    return group + 1 < group_count_ ? group + 1 : 0;
  }

  /// The top bits of a product depend on all of the hash, which may be no more than the key itself.
  Home home_of(const Key& key) const {
    const std::uint64_t mixed = static_cast<std::uint64_t>(hash_(key)) * 0x9e3779b97f4a7c15U;
    const std::uint64_t scaled = (mixed >> 32) * group_count_;
    return {.group = scaled >> 32,
            .slot = (scaled >> 29) % kSlotsPerGroup,
            .tag = ((scaled >> 22) & 0x7f) | 0x80};
  }

  /// An insert is over much sooner than a sleeping thread wakes.
  std::unique_lock<std::mutex> lock_for_insert() {
    for (int pauses = 1; pauses <= kMostPauses; pauses *= 2) {
      if (inserting_.try_lock()) return {inserting_, std::adopt_lock};
      for (int pause = 0; pause < pauses; ++pause) detail::cpu_relax();
    }
    return std::unique_lock(inserting_);
  }

  const Value* find_from(Home home, const Key& key) const {
    // Most keys are in these two lines, whose misses then overlap any on the tags.
    __builtin_prefetch(slots_of(home.group) + home.slot);
    __builtin_prefetch(slots_of(home.group) + (home.slot ^ 2));
    for (std::size_t group = home.group;; group = after(group)) {
      const Tags tags = groups_[group].load(std::memory_order_acquire);
      const Tags differences = tags ^ (home.tag * kLowBits);
      // Marks each equal tag, and now and then its neighbour, but never a free slot.
      for (Tags marks = (differences - kLowBits) & ~differences & kHighBits; marks != 0;
           marks &= marks - 1) {
        const Entry& entry = slots_of(group)[std::countr_zero(marks) / 8];
        if (entry.key == key) [[likely]] {
          return &entry.value;
        }
      }
      if (!is_full(tags)) return nullptr;
    }
  }

  std::size_t capacity_;
  std::size_t group_count_;
  std::vector<std::atomic<Tags>> groups_;
  [[no_unique_address]] Hash hash_;
  Entry* slots_;
  std::atomic<bool> full_{false};

  // Inserts write these, so they keep away from what look-ups read.
  alignas(detail::kFalseSharingRange) std::mutex inserting_;
  std::atomic<std::size_t> size_{0};
};

}  // namespace headrace
