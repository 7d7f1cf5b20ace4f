#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "packets/flow_key.hpp"
#include "packets/packet.hpp"

namespace headrace::detail {

/// A flow has ended when its next packet is more than this many rows after its last.
inline constexpr RowIndex kFlowHorizon = 1U << 20;

/// A `State` for each flow. Flows end by the horizon, and all of them with the lap. So no more than
/// `horizon` are alive, which bounds the memory; and since no live flow is ever evicted, results do
/// not depend on how many tables share the traffic.
template <class State>
class FlowTable {
 public:
  struct Found {
    State& state;  ///< valid until the next look-up
    bool is_new;   ///< then `state` is `State{}`
  };

  explicit FlowTable(RowIndex horizon = kFlowHorizon) : horizon_(horizon), slots_(kFewestSlots) {}

  /// `row` is the packet's. A table must be given the same rows in each lap, in order: one that is
  /// not above the last begins the next lap.
  Found find(const FlowKey& key, RowIndex row) {
    advance_to(row);
    Slot* slot = &slot_for(key);
    if (slot->last_seen == 0) [[unlikely]] {
      slot = &claim(key, *slot);
    }
    const bool is_new = !is_alive(*slot);
    if (is_new) slot->state = State{};
    slot->last_seen = clock_;
    return {slot->state, is_new};
  }

  [[nodiscard]] std::size_t slots() const noexcept { return slots_.size(); }

 private:
  static constexpr std::size_t kFewestSlots = 1024;

  struct Slot {
    FlowKey key;
    std::uint64_t last_seen = 0;  // 0 in a free slot
    State state{};
  };

  /// A new lap moves the clock past the horizon, which ends every flow at no cost.
  void advance_to(RowIndex row) noexcept {
    clock_ += row > row_ ? row - row_ : horizon_ + 1;
    row_ = row;
  }

  [[nodiscard]] bool is_alive(const Slot& slot) const noexcept {
    return clock_ - slot.last_seen <= horizon_;
  }

  Slot& slot_for(const FlowKey& key) noexcept {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = key.hash() & mask;
    while (slots_[at].last_seen != 0 && slots_[at].key != key) at = (at + 1) & mask;
    return slots_[at];
  }

  [[gnu::noinline]] Slot& claim(const FlowKey& key, Slot& free) {
    Slot* slot = &free;
    if (2 * used_ >= slots_.size()) {
      drop_ended_flows();
      slot = &slot_for(key);
    }
    ++used_;
    slot->key = key;
    return *slot;
  }

  /// Leaves the table at most a third full.
  void drop_ended_flows() {
    used_ = static_cast<std::size_t>(
        std::ranges::count_if(slots_, [this](const Slot& slot) { return is_alive(slot); }));
    const std::size_t size = std::max(slots_.size(), std::bit_ceil(3 * used_));
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
      if (is_alive(slot)) slot_for(slot.key) = std::move(slot);
    }
  }

  std::uint64_t horizon_;
  std::uint64_t clock_ = horizon_ + 1;  // so that a free slot is never alive
  RowIndex row_ = 0;
  std::size_t used_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace headrace::detail
