#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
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

/// The ids of a user's keys in one window stage, shared by the nodes that encode its rows and the
/// one that decodes its results. An encoder comes here only for a key that is new to it, and the
/// decoder reads without a lock.
template <class Key>
class KeyDictionary {
 public:
  /// It is shared if there are several encoders, and exclusive if no two may have the same key.
  KeyDictionary(bool is_shared, bool is_exclusive) : shared_(is_shared), exclusive_(is_exclusive) {}

  KeyId acquire(const Key& key) {
    if (!shared_) return assign_id(key);
    const std::scoped_lock lock(mutex_);
    if (const auto known = users_.find(key); known != users_.end()) {
      if (exclusive_) {
        throw std::invalid_argument(
            "two sources sent the same key, but count windows need each key to come from one");
      }
      ++known->second.sources;
      return known->second.id;
    }
    return users_.emplace(key, Users{.id = assign_id(key), .sources = 1}).first->second.id;
  }

  /// For a key all of whose windows have been decoded.
  void release(KeyId id) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (shared_) {
      lock.lock();
      const auto known = users_.find(key_of(id));
      if (--known->second.sources != 0) return;
      users_.erase(known);
    }
    free_ids_.push_back(id);
  }

  /// For an id that came through the graph, whose channels order this after its assignment.
  [[nodiscard]] const Key& key_of(KeyId id) const noexcept { return *slot(id); }

  /// Pairs with delivered(): the decoder has read a key before its id is used again.
  void set_delivered(Position time) noexcept { delivered_.store(time, std::memory_order_release); }

  /// Every window that ends by this time has been decoded.
  [[nodiscard]] Position delivered() const noexcept {
    return delivered_.load(std::memory_order_acquire);
  }

 private:
  struct Users {
    KeyId id;
    std::size_t sources;
  };

  static constexpr KeyId kMostKeys = KeyId{1} << 31;

  /// Chunk `c` holds the ids of `c` bits, so no key ever moves.
  [[nodiscard]] std::optional<Key>& slot(KeyId id) const noexcept {
    return chunks_[std::bit_width(id)][id - std::bit_floor(id)];
  }

  KeyId assign_id(const Key& key) {
    if (free_ids_.empty()) {
      if (next_id_ == kMostKeys) throw std::length_error("a stream has more than 2^31 live keys");
      auto& chunk = chunks_[std::bit_width(next_id_)];
      if (chunk == nullptr) chunk = std::make_unique<std::optional<Key>[]>(next_id_ + 1);
      free_ids_.push_back(next_id_++);
    }
    const KeyId id = free_ids_.back();
    slot(id).emplace(key);
    free_ids_.pop_back();
    return id;
  }

  std::array<std::unique_ptr<std::optional<Key>[]>, std::numeric_limits<KeyId>::digits> chunks_;
  const bool shared_;
  const bool exclusive_;
  alignas(kFalseSharingRange) std::atomic<Position> delivered_{kBeforeAll};
  alignas(kFalseSharingRange) std::mutex mutex_;
  KeyId next_id_ = 0;
  std::vector<KeyId> free_ids_;
  std::unordered_map<Key, Users> users_;
};

}  // namespace headrace::detail
