// Key `k` goes to replica `k % n` as key `k / n`, so that each replica's keys are dense too.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <vector>

#include "emitters.hpp"
#include "headrace/graph/draft.hpp"
#include "scatter.hpp"

namespace headrace::detail {
namespace {

/// Divides key ids by the number of replicas, which is 2 or more, in one multiplication.
struct KeyRoute {
  explicit KeyRoute(std::size_t count)
      : replicas(static_cast<KeyId>(count)), reciprocal(~std::uint64_t{0} / count + 1) {}

  [[nodiscard]] KeyId local_key(KeyId key) const noexcept {
    __extension__ using Wide = unsigned __int128;
    return static_cast<KeyId>((Wide{reciprocal} * key) >> 64);
  }
  [[nodiscard]] LaneIndex lane(KeyId key, KeyId local_key) const noexcept {
    return key - local_key * replicas;
  }

  KeyId replicas;
  std::uint64_t reciprocal;
};

/// Copies small plain tuples straight into each lane's message. Unlike lists of row numbers, this
/// reads a batch once and in order.
class Bins {
 public:
  Bins(KeyRoute route, std::size_t batch, Output& out)
      : route_(route), batch_(batch), bins_(route.replicas) {
    for (LaneIndex lane = 0; lane < route.replicas; ++lane) drafts_.emplace_back(out, lane);
  }

  [[nodiscard]] bool suit(const Batch& batch) const noexcept {
    return batch_ > 1 && Draft::suits(batch) && batch.type->plain_words <= 2;
  }

  void send(const Batch& batch) {
    if (batch.type->plain_words == 1) {
      batch.positions != nullptr ? fill<1, true>(batch) : fill<1, false>(batch);
    } else {
      batch.positions != nullptr ? fill<2, true>(batch) : fill<2, false>(batch);
    }
    for (LaneIndex lane = 0; lane < bins_.size(); ++lane) empty(lane);
  }

 private:
  static constexpr std::size_t kRowsReadAhead = 256;

  /// Lanes are worked out for this many rows before any is stored. Or the processor would often
  /// guess wrong whether two rows share a bin.
  static constexpr std::size_t kRowsAtOnce = 4;

  /// Not a character type, whose stores could alias everything else.
  enum class Word : std::uint64_t {};  // NOLINT(performance-enum-size)

  struct Bin {
    Draft::Columns columns{};
    std::uint32_t size = 0;
    std::uint32_t room = 0;
  };

  /// A receiver read these lines last, and the processor follows only a few streams of stores.
  static void claim_after(const void* place) noexcept {
    prefetch_for_writing(static_cast<const std::byte*>(place) + 2 * kCacheLine);
  }

  template <std::size_t kWords, bool kHasPositions>
  [[gnu::noinline]] void fill(const Batch& batch) {
    const KeyRoute route = route_;
    const Batch from = batch;
    const auto* const words = static_cast<const Word*>(from.tuples);
    Bin* const bins = bins_.data();
    const auto put = [&](std::size_t row, KeyId local_key, LaneIndex lane) {
      Bin& bin = bins[lane];
      if (bin.size == bin.room) [[unlikely]] {
        renew(lane, batch, from.size - row);
      }
      const Draft::Columns to = bin.columns;
      const std::size_t place = bin.size++;
      Word* const tuple = static_cast<Word*>(to.tuples) + place * kWords;
      to.keys[place] = local_key;
      claim_after(to.keys + place);
      std::memcpy(tuple, words + row * kWords, kWords * sizeof(Word));
      claim_after(tuple);
      if constexpr (kHasPositions) {
        to.positions[place] = from.positions[row];
        claim_after(to.positions + place);
      }
    };
    std::size_t row = 0;
    for (; row + kRowsAtOnce <= from.size; row += kRowsAtOnce) {
      __builtin_prefetch(words + (row + kRowsReadAhead) * kWords);
      __builtin_prefetch(from.keys + row + 2 * kRowsReadAhead);
      std::array<KeyId, kRowsAtOnce> local_keys;
      std::array<LaneIndex, kRowsAtOnce> lanes;
#pragma GCC unroll 4
      for (std::size_t next = 0; next < kRowsAtOnce; ++next) {
        local_keys[next] = route.local_key(from.keys[row + next]);
        lanes[next] = route.lane(from.keys[row + next], local_keys[next]);
      }
#pragma GCC unroll 4
      for (std::size_t next = 0; next < kRowsAtOnce; ++next) {
        put(row + next, local_keys[next], lanes[next]);
      }
    }
    for (; row < from.size; ++row) {
      const KeyId local_key = route.local_key(from.keys[row]);
      put(row, local_key, route.lane(from.keys[row], local_key));
    }
  }

  /// A lane's first message has room for twice its fair share. One that fills it may get them all.
  [[gnu::noinline]] void renew(LaneIndex lane, const Batch& batch, std::size_t rows_left) {
    constexpr std::size_t kRoomForChance = 16;
    const std::size_t expected =
        bins_[lane].room == 0 ? 2 * (batch.size / route_.replicas) + kRoomForChance : rows_left;
    const std::size_t room = std::min({batch_, rows_left, expected});
    empty(lane);
    const Draft::Columns columns = drafts_[lane].begin(batch, room);
    bins_[lane] = {.columns = columns, .room = static_cast<std::uint32_t>(room)};
  }

  void empty(LaneIndex lane) {
    if (const std::size_t size = std::exchange(bins_[lane], {}).size) drafts_[lane].send(size);
  }

  const KeyRoute route_;
  const std::size_t batch_;
  std::vector<Bin> bins_;
  std::deque<Draft> drafts_;
};

class KeyEmitter final : public Node {
 public:
  KeyEmitter(std::size_t replicas, std::size_t batch)
      : route_(replicas), scatter_(replicas, batch), bins_(route_, batch, out()) {}

  void process(const Batch& batch) override {
    if (batch.keys == nullptr) {
      out().send(batch);
      return;
    }
    Batch local = batch;
    local.key_limit = route_.local_key(batch.key_limit - 1) + 1;
    if (!scatter_.is_sparse(batch) && bins_.suit(batch)) return bins_.send(local);
    if (local_keys_.size() < batch.size) local_keys_.resize(batch.size);
    local.keys = local_keys_.data();
    scatter_.send(
        local, out(),
        [keys = batch.keys, local_keys = local_keys_.data(), route = route_](RowIndex row) {
          const KeyId key = keys[row];
          local_keys[row] = route.local_key(key);
          return route.lane(key, local_keys[row]);
        });
  }

 private:
  const KeyRoute route_;
  Scatter scatter_;
  Bins bins_;
  std::vector<KeyId> local_keys_;
};

}  // namespace

NodePtr make_key_emitter(std::size_t replicas, std::size_t batch) {
  if (replicas == 1) return std::make_unique<Node>();
  return std::make_unique<KeyEmitter>(replicas, batch);
}

}  // namespace headrace::detail
