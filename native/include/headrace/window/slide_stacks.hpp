#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// Two stacks for windows that all hold the same number of whole slides, and so in one array: a
/// slide takes the place of the one that has just left. Those from `next` on hold their merge with
/// all later ones up to the array's end, and `back` merges those before `next`.
template <class Aggregate>
class SlideStacks {
 public:
  using State = typename Aggregate::State;

  struct Key {
    State back{};
    std::unique_ptr<State[]> slides;
    std::uint32_t next = 0;
    std::uint32_t capacity = 0;
  };

  SlideStacks(std::uint32_t depth, Aggregate aggregate)
      : aggregate_(std::move(aggregate)), depth_(depth) {}

  /// The merge of the last `depth` slides, of which there must be so many, and `later`.
  [[gnu::always_inline]] State merged_with(Key& key, const State& later) {
    State result = std::move(key.slides[key.next]);
    aggregate_.merge(result, key.back);
    aggregate_.merge(result, later);
    return result;
  }

  /// Where the next slide goes, once `merged_with` has taken what was there.
  [[gnu::always_inline]] State& newest(Key& key) {
    if (key.next == key.capacity) [[unlikely]] {
      grow(key);
    }
    return key.slides[key.next];
  }

  /// The newest slide is complete.
  [[gnu::always_inline]] void push(Key& key) {
    State* const slide = &key.slides[key.next];
    aggregate_.merge(key.back, *slide);
    // A long window's array is not in the cache, and the key comes back to it for a while.
    __builtin_prefetch(reinterpret_cast<const char*>(slide) + kCacheLine, 1);
    if (++key.next == depth_) [[unlikely]] {
      merge_backwards(key);
      key.next = 0;
      key.back = State{};
    }
  }

  /// At the end of input: calls `take` with the merge of the last `count` slides and `later`, then
  /// of one slide fewer, and so on down to one.
  template <class Take>
  void drain(Key& key, std::uint32_t count, const State& later, Take take) {
    merge_backwards(key);
    for (; count > 0; --count) {
      const bool is_front = count > key.next;
      State result = std::move(key.slides[key.next + (is_front ? depth_ : 0) - count]);
      if (is_front) aggregate_.merge(result, key.back);
      aggregate_.merge(result, later);
      take(std::move(result));
    }
  }

 private:
  [[gnu::noinline]] void merge_backwards(Key& key) {
    State later{};
    for (State* slide = key.slides.get() + key.next; slide != key.slides.get();) {
      aggregate_.merge(*--slide, later);
      later = *slide;
    }
  }

  /// In steps, since many keys may never fill a window.
  [[gnu::noinline]] void grow(Key& key) {
    const auto capacity = static_cast<std::uint32_t>(
        std::min<std::size_t>(std::max<std::size_t>(4 * std::size_t{key.capacity}, 4), depth_));
    auto slides = std::make_unique<State[]>(capacity);
    std::move(key.slides.get(), key.slides.get() + key.capacity, slides.get());
    key.slides = std::move(slides);
    key.capacity = capacity;
  }

  [[no_unique_address]] Aggregate aggregate_;
  const std::uint32_t depth_;
};

}  // namespace headrace::detail
