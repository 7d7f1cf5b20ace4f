// Key `k` goes to replica `k % n` as key `k / n`, so that each replica's keys are dense too.

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "emitters.hpp"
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

/// Copies small plain tuples into a bin for each lane. Unlike lists of row numbers, this reads a
/// batch once and in order, so a row costs the same however many lanes there are.
class Bins {
 public:
  static bool suit(const Batch& batch, std::size_t lanes, std::size_t capacity) noexcept {
    const std::size_t words = batch.type->plain_words;
    return words != 0 && words <= kMostWords && batch.stamps == nullptr &&
           lanes * capacity <= kMostRows;
  }

  Bins(KeyRoute route, std::size_t capacity)
      : route_(route),
        capacity_(capacity),
        // The odd cache line keeps the bins' ends from all falling into one cache set.
        stride_(capacity + kCacheLine / sizeof(KeyId)),
        bins_(route.replicas) {
    for (LaneIndex lane = 0; lane < bins_.size(); ++lane) {
      bins_[lane] = {.next = lane * stride_, .end = lane * stride_ + capacity};
    }
  }

  void send(const Batch& batch, Output& out) {
    if (batch.type->plain_words == 1) {
      batch.positions != nullptr ? fill<1, true>(batch, out) : fill<1, false>(batch, out);
    } else {
      batch.positions != nullptr ? fill<2, true>(batch, out) : fill<2, false>(batch, out);
    }
    for (LaneIndex lane = 0; lane < bins_.size(); ++lane) empty(lane, batch, out);
  }

 private:
  static constexpr std::size_t kMostWords = 2;
  static constexpr std::size_t kMostRows = std::size_t{1} << 20;

  /// Not a character type, whose stores could alias everything else.
  enum class Word : std::uint64_t {};  // NOLINT(performance-enum-size)

  struct Bin {
    std::size_t next;
    std::size_t end;
  };

  template <std::size_t kWords, bool kHasPositions>
  void fill(const Batch& batch, Output& out) {
    const KeyRoute route = route_;
    const Batch from = batch;
    Bin* const bins = bins_.data();
    KeyId* const keys = keys_.get();
    Position* const positions = positions_.get();
    Word* const words = words_.get();
    for (std::size_t row = 0; row < from.size; ++row) {
      const KeyId key = from.keys[row];
      const KeyId local_key = route.local_key(key);
      const LaneIndex lane = route.lane(key, local_key);
      Bin& bin = bins[lane];
      const std::size_t place = bin.next++;
      keys[place] = local_key;
      if constexpr (kHasPositions) positions[place] = from.positions[row];
      std::memcpy(words + place * kWords, static_cast<const Word*>(from.tuples) + row * kWords,
                  kWords * sizeof(Word));
      if (place + 1 == bin.end) [[unlikely]] {
        empty(lane, batch, out);
      }
    }
  }

  [[gnu::noinline]] void empty(LaneIndex lane, Batch rows, Output& out) {
    const std::size_t first = bins_[lane].end - capacity_;
    rows.size = static_cast<std::uint32_t>(std::exchange(bins_[lane].next, first) - first);
    rows.tuples = &words_[first * rows.type->plain_words];
    rows.keys = &keys_[first];
    if (rows.positions != nullptr) rows.positions = &positions_[first];
    out.send(rows, lane);
  }

  template <class T>
  [[nodiscard]] std::unique_ptr<T[]> column(std::size_t per_row) const {
    return std::make_unique_for_overwrite<T[]>(route_.replicas * stride_ * per_row);
  }

  const KeyRoute route_;
  const std::size_t capacity_;
  const std::size_t stride_;
  std::vector<Bin> bins_;
  std::unique_ptr<KeyId[]> keys_ = column<KeyId>(1);
  std::unique_ptr<Position[]> positions_ = column<Position>(1);
  std::unique_ptr<Word[]> words_ = column<Word>(kMostWords);
};

class KeyEmitter final : public Node {
 public:
  KeyEmitter(std::size_t replicas, std::size_t batch)
      : route_(replicas), batch_(batch), scatter_(replicas, batch) {}

  void process(const Batch& batch) override {
    if (batch.keys == nullptr) {
      out().send(batch);
      return;
    }
    Batch local = batch;
    local.key_limit = route_.local_key(batch.key_limit - 1) + 1;
    if (!scatter_.is_sparse(batch) && Bins::suit(batch, route_.replicas, batch_)) {
      if (!bins_) bins_.emplace(route_, batch_);
      bins_->send(local, out());
      return;
    }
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
  const std::size_t batch_;
  Scatter scatter_;
  std::optional<Bins> bins_;
  std::vector<KeyId> local_keys_;
};

}  // namespace

NodePtr make_key_emitter(std::size_t replicas, std::size_t batch) {
  if (replicas == 1) return std::make_unique<Node>();
  return std::make_unique<KeyEmitter>(replicas, batch);
}

}  // namespace headrace::detail
