#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace headrace::detail {

/// One thread's values by key, in one array with open addressing. The standard hash of an integer
/// is the integer, so dense keys lie in their own order and never collide. Keys are scattered only
/// once they have been seen to collide.
template <class Key, class Value>
class FlatTable {
 public:
  struct Slot {
    std::optional<Key> key;
    Value value{};
  };

  /// All that a look-up reads, so that a loop can keep it in registers. An insertion ends it.
  class View {
   public:
    /// The slot that holds `key`, or else the free one where it belongs.
    [[nodiscard, gnu::always_inline]] Slot& find(const Key& key) const {
      std::size_t place = first_place_of(key);
      while (slots_[place].key && !(*slots_[place].key == key)) [[unlikely]] {
        place = (place + 1) & last_place_;
      }
      return slots_[place];
    }

    [[gnu::always_inline]] void prefetch(const Key& key) const {
      __builtin_prefetch(&slots_[first_place_of(key)], 1);
    }

   private:
    friend FlatTable;

    [[nodiscard, gnu::always_inline]] std::size_t first_place_of(const Key& key) const {
      if constexpr (std::is_empty_v<Key>) return 0;
      std::uint64_t hash = std::hash<Key>{}(key);
      if (shift_ != 0) [[unlikely]] {
        hash = (hash * kGoldenRatio) >> shift_;
      }
      return hash & last_place_;
    }

    Slot* slots_ = nullptr;
    std::size_t last_place_ = 0;
    int shift_ = 0;  // unless keys are scattered
  };

  FlatTable() { move_to(2, false); }
  FlatTable(const FlatTable&) = delete;
  FlatTable(FlatTable&&) noexcept = default;
  FlatTable& operator=(const FlatTable&) = delete;
  FlatTable& operator=(FlatTable&&) noexcept = default;
  ~FlatTable() = default;

  [[nodiscard]] View view() const noexcept { return view_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] bool outgrows_cache() const noexcept {
    return slots_.size() * sizeof(Slot) > kCachedBytes;
  }

  /// Whether a burst has left it so large that it had better not be emptied and used again.
  [[nodiscard]] bool is_oversized() const noexcept {
    return slots_.size() > kMostSlack * (size_ + 1);
  }

  /// A new key's value is `Value{}`. The reference is valid until the next insertion.
  [[gnu::always_inline]] Value& operator[](const Key& key) {
    Slot& slot = view_.find(key);
    return slot.key ? slot.value : insert(key, slot);
  }

  [[nodiscard]] const Value* find(const Key& key) const {
    const Slot& slot = view_.find(key);
    return slot.key ? &slot.value : nullptr;
  }

  /// `free` is what `View::find` gave for `key`.
  [[gnu::always_inline]] Value& insert(const Key& key, Slot& free) {
    free.key.emplace(key);
    count(free);
    return size_ <= capacity_ && !collides() ? free.value : make_room(key);
  }

  /// Calls `take(key, value)` for each, and keeps the memory.
  template <class Take>
  void drain(Take take) {
    Slot* slot = slots_.data();
    detours_ = 0;
    for (std::size_t left = std::exchange(size_, 0); left != 0; ++slot, --left) {
      while (!slot->key) ++slot;
      take(std::move(*slot->key), std::exchange(slot->value, Value{}));
      slot->key.reset();
    }
  }

  /// Shrinks to what twice the remaining keys need.
  template <class Drops>
  void erase_if(Drops drops) {
    for (Slot& slot : slots_) {
      if (!slot.key || !drops(*slot.key, slot.value)) continue;
      slot.key.reset();
      --size_;
    }
    move_to(slots_for(2 * size_, false), false);
  }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15ULL;
  static constexpr std::size_t kCachedBytes = std::size_t{1} << 17;
  static constexpr std::size_t kMostSlack = 32;

  /// A second probe is a missed branch, so scattered keys get more room while that costs little.
  static std::size_t capacity_of(std::size_t slots, bool scatters) noexcept {
    return scatters && slots <= (std::size_t{1} << 16) ? slots / 4 : slots / 2;
  }

  static std::size_t slots_for(std::size_t keys, bool scatters) noexcept {
    std::size_t slots = 2;
    while (capacity_of(slots, scatters) < keys) slots *= 2;
    return slots;
  }

  void count(const Slot& filled) {
    const auto place = static_cast<std::size_t>(&filled - view_.slots_);
    detours_ += (place - view_.first_place_of(*filled.key)) & view_.last_place_;
    ++size_;
  }

  [[nodiscard]] bool collides() const noexcept { return view_.shift_ == 0 && detours_ > size_ / 8; }

  /// A number is passed by value, or a caller's loop would have to keep each key in memory.
  [[gnu::noinline]] Value& make_room(
      std::conditional_t<std::is_scalar_v<Key>, Key, const Key&> new_key) {
    const bool is_full = size_ > capacity_;
    move_to(std::max(slots_for(size_, !is_full), slots_.size() * (is_full ? 2 : 1)), !is_full);
    return view_.find(new_key).value;
  }

  [[gnu::noinline]] void move_to(std::size_t slots, bool scatters) {
    const std::size_t keys = size_;
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots));
    view_.slots_ = slots_.data();
    view_.last_place_ = slots - 1;
    view_.shift_ = scatters ? std::countl_zero(std::uint64_t{slots - 1}) : 0;
    capacity_ = capacity_of(slots, scatters);
    size_ = detours_ = 0;
    for (Slot& slot : old) {
      if (!slot.key) continue;
      Slot& moved = view_.find(*slot.key);
      moved.key.emplace(std::move(*slot.key));
      moved.value = std::move(slot.value);
      count(moved);
      if (collides()) move_to(std::max(slots, slots_for(keys, true)), true);
    }
  }

  std::vector<Slot> slots_;
  View view_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t detours_ = 0;  // how far all keys together lie past their first places
};

}  // namespace headrace::detail
