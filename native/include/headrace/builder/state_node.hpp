#pragma once

#include <cstddef>
#include <deque>
#include <type_traits>
#include <utility>

#include "headrace/builder/sender.hpp"
#include "headrace/graph/stage_nodes.hpp"
#include "headrace/table/flat_table.hpp"

namespace headrace::detail {

/// One worker of keyed state.
template <class T, class KeyOf, class State, class Result, class Function>
class StateNode final : public Node {
  using Key = ResultOf<KeyOf, T>;

  /// Any other lies outside the table, where free slots cost it no room and it never has to move.
  static constexpr bool kIsStateSmall = sizeof(State) <= 32 && std::is_move_assignable_v<State>;

  static constexpr bool kIsKeyCheap = std::is_reference_v<std::invoke_result_t<KeyOf&, const T&>> ||
                                      std::is_trivially_copyable_v<Key>;

 public:
  StateNode(KeyOf key_of, Function function)
      : key_of_(std::move(key_of)), function_(std::move(function)) {}

  void process(const Batch& batch) override {
    const auto tuples = batch.tuples_as<T>();
    const std::size_t looks_ahead_until =
        kIsKeyCheap && table_.outgrows_cache() && tuples.size() > kLookAhead
            ? tuples.size() - kLookAhead
            : 0;
    auto table = table_.view();  // in registers, where no store can change it
    sender_.tuples_.caused_by(batch);
    LightLoop loop(batch, tuples.size());
    for (std::size_t row = 0; row < tuples.size(); ++row) {
      loop.fetch();
      if (row < looks_ahead_until) table.prefetch(call(key_of_, tuples[row + kLookAhead]));
      const Key& key = call(key_of_, tuples[row]);
      auto& slot = table.find(key);
      Entry* entry = &slot.value;
      if (!slot.key) [[unlikely]] {
        entry = &add(key);
        table = table_.view();
      }
      sender_.tuples_.caused_by_row(row);
      function_(state_in(*entry), tuples[row], sender_);
    }
    sender_.flush();
  }

 private:
  static constexpr std::size_t kLookAhead = 16;

  using Entry = std::conditional_t<kIsStateSmall, State, State*>;

  struct Large {
    State state{};
  };

  static State& state_in(Entry& entry) noexcept {
    if constexpr (kIsStateSmall) {
      return entry;
    } else {
      return *entry;
    }
  }

  [[gnu::noinline]] Entry& add(const Key& key) {
    Entry& entry = table_[key];
    if constexpr (!kIsStateSmall) entry = &large_.emplace_back().state;
    return entry;
  }

  KeyOf key_of_;
  Function function_;
  FlatTable<Key, Entry> table_;
  std::deque<Large> large_;
  Sender<Result> sender_{out()};
};

}  // namespace headrace::detail
