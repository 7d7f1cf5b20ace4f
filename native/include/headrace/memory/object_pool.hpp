#pragma once

#include <memory_resource>
#include <new>
#include <type_traits>
#include <utility>

#include "headrace/memory/block_depot.hpp"
#include "headrace/memory/malloc_resource.hpp"

namespace headrace {
namespace detail {

struct NoOwnStocks {
  static BlockDepot::Stock* mine() noexcept { return nullptr; }
};

template <class T, class Stocks>
class BasicObjectPool {
 public:
  /// Memory comes from `malloc`, or from `upstream`, which every thread that creates may call.
  BasicObjectPool() : BasicObjectPool(malloc_resource()) {}
  explicit BasicObjectPool(std::pmr::memory_resource& upstream)
      : depot_(sizeof(T), alignof(T), upstream) {}

  /// Like `new T(arguments...)`.
  template <class... Arguments>
  [[nodiscard]] T* create(Arguments&&... arguments) {
    void* block = depot_.take(stocks_.mine(), sizeof(T));
    try {
      return ::new (block) T(std::forward<Arguments>(arguments)...);
    } catch (...) {
      depot_.give(stocks_.mine(), block);
      throw;
    }
  }

  /// Like `delete object`, for null or what this pool created. Any thread may call it.
  void destroy(T* object) noexcept {
    if (object == nullptr) return;
    object->~T();
    depot_.give(stocks_.mine(), const_cast<std::remove_cv_t<T>*>(object));
  }

 private:
  BlockDepot depot_;
  Stocks stocks_;
};

}  // namespace detail

/// Objects of one type, from a free list for each thread (Kočička 2019, section 8.2). All threads
/// use the one pool, so do not declare it `thread_local`. An object may outlive its thread, but not
/// the pool, whose destructor frees all memory and destroys no object.
template <class T>
class ObjectPool : public detail::BasicObjectPool<T, detail::PerThread<detail::BlockDepot::Stock>> {
 public:
  using ObjectPool::BasicObjectPool::BasicObjectPool;
};

/// The same with one free list for all threads, under a lock.
template <class T>
class SharedObjectPool : public detail::BasicObjectPool<T, detail::NoOwnStocks> {
 public:
  using SharedObjectPool::BasicObjectPool::BasicObjectPool;
};

}  // namespace headrace
