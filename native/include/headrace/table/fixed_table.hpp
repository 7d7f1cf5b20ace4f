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
template <class Key, class Value, class Hash = std::hash<Key>>
class FixedTable {
 public:
  /// Throws `std::length_error` if `capacity` is 2^32 or more.
  explicit FixedTable(std::size_t capacity, Hash hash = Hash())
      : capacity_(checked(capacity)),
        buckets_(std::bit_ceil(std::max<std::size_t>(kBucketsPerEntry * capacity, 2))),
        shift_(64 - std::countr_zero(buckets_.size())),
        hash_(std::move(hash)),
        entries_(static_cast<Entry*>(operator new(capacity * sizeof(Entry), kAlignment))) {}

  FixedTable(const FixedTable&) = delete;
  FixedTable& operator=(const FixedTable&) = delete;

  ~FixedTable() {
    std::destroy_n(entries_, size());
    operator delete(entries_, kAlignment);
  }

  /// Null if `key` is absent.
  [[nodiscard]] const Value* find(const Key& key) const {
    return find_in(buckets_[bucket_of(key)], key);
  }

  /// Stores `value` unless the table has `key` already, or no room for it.
  [[nodiscard]] InsertResult<Value> insert(const Key& key, Value value) {
    Bucket& bucket = buckets_[bucket_of(key)];
    // Read before the search, so that a full table is known not to have gained `key` since.
    const bool was_full = size() == capacity_;
    if (const Value* stored = find_in(bucket, key)) return {InsertStatus::present, stored};
    if (was_full) return {InsertStatus::full, nullptr};

    const std::scoped_lock lock(inserting_);
    if (const Value* stored = find_in(bucket, key)) return {InsertStatus::present, stored};
    const Link used = size_.load(std::memory_order_relaxed);
    if (used == capacity_) return {InsertStatus::full, nullptr};
    const Entry* entry =
        new (entries_ + used) Entry{key, bucket.load(std::memory_order_relaxed), std::move(value)};
    // Pairs with the acquire load in find_in(): who sees the link sees the entry and its chain.
    bucket.store(used + 1, std::memory_order_release);
    // Pairs with the acquire load in size(): who counts the entry also finds it.
    size_.store(used + 1, std::memory_order_release);
    return {InsertStatus::inserted, &entry->value};
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  /// One more than an entry's index, or 0 for none.
  using Link = std::uint32_t;
  using Bucket = std::atomic<Link>;

  struct Entry {
    Key key;
    Link next;
    Value value;
  };

  /// A step along a chain costs a mispredicted branch and a cache miss, and a bucket four bytes.
  static constexpr std::size_t kBucketsPerEntry = 2;
  static constexpr std::align_val_t kAlignment{std::max(alignof(Entry), detail::kCacheLine)};

  static std::size_t checked(std::size_t capacity) {
    if (capacity > std::numeric_limits<Link>::max()) {
      throw std::length_error("a FixedTable holds fewer than 2^32 entries, not " +
                              std::to_string(capacity));
    }
    return capacity;
  }

  /// The top bits of a product depend on all of the hash, which may be no more than the key itself.
  std::size_t bucket_of(const Key& key) const {
    return (static_cast<std::uint64_t>(hash_(key)) * 0x9e3779b97f4a7c15U) >> shift_;
  }

  const Value* find_in(const Bucket& bucket, const Key& key) const {
    for (Link link = bucket.load(std::memory_order_acquire); link != 0;) {
      const Entry& entry = entries_[link - std::size_t{1}];
      if (entry.key == key) [[likely]] {
        return &entry.value;
      }
      link = entry.next;
    }
    return nullptr;
  }

  std::size_t capacity_;
  std::vector<Bucket> buckets_;
  int shift_;
  [[no_unique_address]] Hash hash_;
  Entry* entries_;

  // Inserts write these, so they keep away from what look-ups read.
  alignas(detail::kFalseSharingRange) std::mutex inserting_;
  std::atomic<Link> size_{0};
};

}  // namespace headrace
