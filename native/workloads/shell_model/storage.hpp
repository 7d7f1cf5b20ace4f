#pragma once

// Where shell_model's memory comes from. All of this is inlined, so that a profile names the site.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "headrace/memory/allocator.hpp"
#include "headrace/memory/object_pool.hpp"

namespace headrace::detail::shell {

/// One thread's way to the trial's allocator, whose virtual calls the compiler cannot leave out.
struct Heap {
  template <class T>
  [[gnu::always_inline]] T* allocate(std::size_t count) {
    void* block = allocator.allocate(count * sizeof(T), alignof(T));
    ++allocations;
    bytes += count * sizeof(T);
    return static_cast<T*>(block);
  }

  template <class T>
  [[gnu::always_inline]] void free(T* block, std::size_t count) noexcept {
    allocator.deallocate(block, count * sizeof(T), alignof(T));
    ++frees;
  }

  Allocator& allocator;
  std::uint64_t allocations = 0;
  std::uint64_t frees = 0;
  std::uint64_t bytes = 0;
};

/// For a `std::vector`.
template <class T>
struct FromHeap {
  using value_type = T;

  explicit FromHeap(Heap& source) noexcept : heap(&source) {}
  template <class Other>
  explicit FromHeap(const FromHeap<Other>& other) noexcept : heap(other.heap) {}

  T* allocate(std::size_t count) { return heap->allocate<T>(count); }
  void deallocate(T* block, std::size_t count) noexcept { heap->free(block, count); }
  bool operator==(const FromHeap&) const = default;

  Heap* heap;
};

/// Like `new T[size]` of a plain type: the elements are not initialised.
template <class T>
class Array : public std::span<T> {
 public:
  [[gnu::always_inline]] Array(Heap& heap, std::size_t size)
      : std::span<T>(heap.allocate<T>(size), size), heap_(&heap) {}
  Array(Array&& other) noexcept
      : std::span<T>(other.data(), other.size()), heap_(std::exchange(other.heap_, nullptr)) {}
  [[gnu::always_inline]] ~Array() {
    if (heap_ != nullptr) heap_->free(this->data(), this->size());
  }

 private:
  Heap* heap_;
};

enum class Pooling : std::uint8_t { none, per_thread, shared };

/// Makes objects of one type, in a pool or on the heap. Their constructors do not throw.
template <class T>
class Objects {
 public:
  Objects(Pooling pooling, Allocator& upstream) {
    if (pooling == Pooling::per_thread) own_.emplace(upstream);
    if (pooling == Pooling::shared) shared_.emplace(upstream);
  }

  template <class... Arguments>
  [[gnu::always_inline]] T* create(Heap& heap, Arguments&&... arguments) {
    if (own_) return own_->create(std::forward<Arguments>(arguments)...);
    if (shared_) return shared_->create(std::forward<Arguments>(arguments)...);
    return std::construct_at(heap.allocate<T>(1), std::forward<Arguments>(arguments)...);
  }

  [[gnu::always_inline]] void destroy(Heap& heap, T* object) noexcept {
    if (own_) return own_->destroy(object);
    if (shared_) return shared_->destroy(object);
    std::destroy_at(object);
    heap.free(object, 1);
  }

 private:
  std::optional<ObjectPool<T>> own_;
  std::optional<SharedObjectPool<T>> shared_;
};

}  // namespace headrace::detail::shell
