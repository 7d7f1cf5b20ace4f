#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// The thesis' `LRUCache`: buckets that chain entries by index, and a list of the entries by
/// their last use. A look-up reorders that list, so it takes the same lock as an insert.
template <class Key, class Value, class Hash>
class LruCache {
 public:
  /// `capacity` is at least 1, and below 2^32.
  explicit LruCache(std::size_t capacity)
      : capacity_(capacity),
        buckets_(std::bit_ceil(2 * capacity)),
        shift_(64 - std::countr_zero(buckets_.size())),
        slots_(std::make_unique_for_overwrite<Slot[]>(capacity + 1)) {
    slots_[kNone].newer = slots_[kNone].older = kNone;
  }

  bool find(const Key& key, Value& value) {
    const Link& bucket = bucket_of(key);
    const std::scoped_lock lock(mutex_);
    const Link found = find_from(bucket, key);
    if (found == kNone) return false;
    unlist(found);
    list_as_newest(found);
    value = slots_[found].value;
    return true;
  }

  /// False if `key` is there already. A full cache drops the entry that was used longest ago.
  bool insert(const Key& key, const Value& value) {
    Link& bucket = bucket_of(key);
    const std::scoped_lock lock(mutex_);
    if (find_from(bucket, key) != kNone) return false;
    const Link free = size_ < capacity_ ? ++size_ : evict();
    slots_[free] = {.key = key, .next = bucket, .newer = kNone, .older = kNone, .value = value};
    bucket = free;
    list_as_newest(free);
    return true;
  }

 private:
  using Link = std::uint32_t;

  /// Ends a bucket's chain. Its slot closes the list to a ring, between the newest and the oldest.
  static constexpr Link kNone = 0;

  struct Slot {
    Key key;
    Link next;
    Link newer;
    Link older;
    Value value;
  };

  Link& bucket_of(const Key& key) {
    return buckets_[(static_cast<std::uint64_t>(Hash{}(key)) * 0x9e3779b97f4a7c15U) >> shift_];
  }

  Link find_from(Link link, const Key& key) const {
    while (link != kNone && slots_[link].key != key) link = slots_[link].next;
    return link;
  }

  void unlist(Link link) {
    const Slot& slot = slots_[link];
    slots_[slot.newer].older = slot.older;
    slots_[slot.older].newer = slot.newer;
  }

  void list_as_newest(Link link) {
    const Link newest = slots_[kNone].older;
    slots_[link].newer = kNone;
    slots_[link].older = newest;
    slots_[newest].newer = link;
    slots_[kNone].older = link;
  }

  Link evict() {
    const Link oldest = slots_[kNone].newer;
    unlist(oldest);
    Link* link = &bucket_of(slots_[oldest].key);
    while (*link != oldest) link = &slots_[*link].next;
    *link = slots_[oldest].next;
    return oldest;
  }

  std::size_t capacity_;
  std::vector<Link> buckets_;
  int shift_;
  std::unique_ptr<Slot[]> slots_;

  alignas(kFalseSharingRange) std::mutex mutex_;
  Link size_ = 0;
};

}  // namespace headrace::detail
