#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "headrace/graph/batch.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// How far the nodes that decode a window stage's results have come.
class Deliveries {
 public:
  struct alignas(kFalseSharingRange) Decoder {
    /// Pairs with delivered(): a decoder has read a key before its id is used again.
    void reach(Position watermark) noexcept { time.store(watermark, std::memory_order_release); }

    std::atomic<Position> time{kBeforeAll};
  };

  /// Before the run.
  Decoder& add_decoder() { return decoders_.emplace_back(); }

  /// Every window that ends by this time has been decoded.
  [[nodiscard]] Position delivered() const noexcept {
    Position least = decoders_.empty() ? kBeforeAll : std::numeric_limits<Position>::max();
    for (const Decoder& decoder : decoders_) {
      least = std::min(least, decoder.time.load(std::memory_order_acquire));
    }
    return least;
  }

 private:
  std::deque<Decoder> decoders_;
};

/// The ids of a user's keys in one window stage, shared by the nodes that encode its rows and those
/// that decode its results. An encoder comes here only for a key that is new to it, and meets only
/// those whose new keys share a stripe with it. A decoder takes no lock.
template <class Key>
class KeyDictionary : public Deliveries {
 public:
  /// It is shared if there are several encoders, and exclusive if no two may have the same key.
  KeyDictionary(bool is_shared, bool is_exclusive)
      : stripes_(is_shared ? std::size_t{1} << kStripeBits : 1), exclusive_(is_exclusive) {}

  KeyId acquire(const Key& key) {
    if (stripes_.size() == 1) return assign_id(key, stripes_.front());
    Stripe& stripe = stripe_of(key);
    const std::scoped_lock lock(stripe.mutex);
    const auto [known, is_new] = stripe.users.try_emplace(key);
    if (is_new) {
      known->second.id = assign_id(key, stripe);
    } else if (exclusive_) {
      throw std::invalid_argument(
          "two sources sent the same key, but count windows need each key to come from one");
    }
    ++known->second.sources;
    return known->second.id;
  }

  /// For a key all of whose windows have been decoded.
  void release(KeyId id) {
    if (stripes_.size() == 1) return stripes_.front().free_ids.push_back(id);
    Stripe& stripe = stripe_of(key_of(id));
    const std::scoped_lock lock(stripe.mutex);
    const auto known = stripe.users.find(key_of(id));
    if (--known->second.sources != 0) return;
    stripe.users.erase(known);
    stripe.free_ids.push_back(id);
  }

  /// For an id that came through the graph, whose channels order this after its assignment.
  [[nodiscard]] const Key& key_of(KeyId id) const noexcept { return *slot(id); }

 private:
  struct Users {
    KeyId id = 0;
    std::size_t sources = 0;
  };

  struct alignas(kFalseSharingRange) Stripe {
    std::mutex mutex;
    std::unordered_map<Key, Users> users;
    std::vector<KeyId> free_ids;
  };

  static constexpr int kStripeBits = 8;
  static constexpr std::size_t kChunks = std::numeric_limits<KeyId>::digits;
  static constexpr std::uint64_t kMostKeys = std::uint64_t{1} << 31;

  Stripe& stripe_of(const Key& key) {
    return stripes_[(std::hash<Key>{}(key) * 0x9E3779B97F4A7C15ULL) >> (64 - kStripeBits)];
  }

  /// Chunk `c` holds the ids of `c` bits, so no key ever moves.
  [[nodiscard]] std::optional<Key>& slot(KeyId id) const noexcept {
    return chunks_[std::bit_width(id)][id - std::bit_floor(id)];
  }

  KeyId assign_id(const Key& key, Stripe& stripe) {
    if (stripe.free_ids.empty()) stripe.free_ids.push_back(unused_id());
    const KeyId id = stripe.free_ids.back();
    slot(id).emplace(key);
    stripe.free_ids.pop_back();
    return id;
  }

  [[gnu::noinline]] KeyId unused_id() {
    const std::uint64_t id = next_id_.fetch_add(1, std::memory_order_relaxed);
    if (id >= kMostKeys) throw std::length_error("a stream has more than 2^31 live keys");
    const auto chunk = static_cast<std::size_t>(std::bit_width(id));
    std::call_once(chunks_made_[chunk], [&] {
      chunks_[chunk] = std::make_unique<std::optional<Key>[]>(std::bit_floor(id | 1));
    });
    return static_cast<KeyId>(id);
  }

  std::array<std::unique_ptr<std::optional<Key>[]>, kChunks> chunks_;
  std::array<std::once_flag, kChunks> chunks_made_;
  std::vector<Stripe> stripes_;
  const bool exclusive_;
  alignas(kFalseSharingRange) std::atomic<std::uint64_t> next_id_{0};
};

}  // namespace headrace::detail
