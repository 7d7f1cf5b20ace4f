#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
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
        place = (place + 1) & last_place();
      }
      return slots_[place];
    }

   private:
    friend FlatTable;

    [[nodiscard]] std::size_t first_place_of(const Key& key) const {
      return (std::hash<Key>{}(key)*factor_) >> shift_;
    }
    [[nodiscard]] std::size_t last_place() const noexcept { return ~std::uint64_t{0} >> shift_; }

    Slot* slots_ = nullptr;
    std::uint64_t factor_ = 0;
    std::uint64_t shift_ = 0;
  };

  FlatTable() { move_to(2, false); }
  FlatTable(const FlatTable&) = delete;
  FlatTable& operator=(const FlatTable&) = delete;
  ~FlatTable() = default;

  [[nodiscard]] View view() const noexcept { return view_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return slots_.size() / 2; }

  /// A new key's value is `Value{}`. The reference is valid until the next insertion.
  Value& operator[](const Key& key) {
    Slot& slot = view_.find(key);
    return slot.key ? slot.value : insert(key, slot);
  }

  /// `free` is what `find` gave for `key`.
  [[gnu::noinline]] Value& insert(const Key& key, Slot& free) {
    free.key.emplace(key);
    count(free);
    if (size_ > capacity()) {
      move_to(4 * slots_.size(), false);
    } else if (collides()) {
      move_to(slots_.size(), true);
    } else {
      return free.value;
    }
    return view_.find(key).value;
  }

  /// Calls `take(key, value)` for each, and keeps the memory.
  template <class Take>
  void drain(Take take) {
    for (Slot* slot = slots_.data(); size_ != 0; ++slot) {
      if (!slot->key) continue;
      take(std::move(*slot->key), std::exchange(slot->value, Value{}));
      slot->key.reset();
      --size_;
    }
    detours_ = 0;
  }

  /// Leaves room for `spare` times as many keys as remain, and for at least `least`.
  template <class Drops>
  void erase_if(Drops drops, std::size_t spare, std::size_t least) {
    for (Slot& slot : slots_) {
      if (!slot.key || !drops(*slot.key, slot.value)) continue;
      slot.key.reset();
      --size_;
    }
    move_to(2 * std::bit_ceil(std::max(spare * size_, least)), false);
  }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15ULL;

  void count(const Slot& filled) {
    const auto place = static_cast<std::size_t>(&filled - slots_.data());
    detours_ += (place - view_.first_place_of(*filled.key)) & view_.last_place();
    ++size_;
  }

  [[nodiscard]] bool collides() const noexcept {
    return view_.factor_ != kGoldenRatio && detours_ > size_ / 8;
  }

  [[gnu::noinline]] void move_to(std::size_t slots, bool scatters) {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots));
    view_.slots_ = slots_.data();
    view_.shift_ = static_cast<std::uint64_t>(std::countl_zero(std::uint64_t{slots})) + 1;
    view_.factor_ = scatters ? kGoldenRatio : std::uint64_t{1} << view_.shift_;
    size_ = detours_ = 0;
    for (Slot& slot : old) {
      if (!slot.key) continue;
      Slot& moved = view_.find(*slot.key);
      moved.key.emplace(std::move(*slot.key));
      moved.value = std::move(slot.value);
      count(moved);
      if (collides()) move_to(slots, true);
    }
  }

  std::vector<Slot> slots_;
  View view_;
  std::size_t size_ = 0;
  std::size_t detours_ = 0;  // how far all keys together lie past their first places
};

}  // namespace headrace::detail
