#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>

#include "headrace/platform/clock.hpp"

namespace headrace::detail {

/// Keys are dense numbers inside the engine, so per-key state is an array look-up.
using KeyId = std::uint32_t;

/// Where a row lies along its windows' axis: its number within its key, or its event time.
using Position = std::int64_t;

using RowIndex = std::uint32_t;

/// When a tuple was due and when it really left its source. All zero if it is not sampled.
struct Stamp {
  Nanos due = 0;
  Nanos sent = 0;

  explicit operator bool() const noexcept { return due != 0; }
};

/// What the compiled part of the engine needs to know of a tuple's type.
struct TupleType {
  std::uint32_t size;
  std::uint32_t alignment;
  std::uint32_t plain_words;  ///< if a copy is just a few 8-byte words, how many; else 0
  /// These two construct `count` tuples, or throw and construct none.
  void (*copy)(void* to, const void* from, std::size_t count);
  void (*gather)(void* to, const void* from, const RowIndex* rows, std::size_t count);
  void (*destroy)(void* tuples, std::size_t count) noexcept;  ///< null if there is nothing to do
};

template <class T>
struct TupleOperations {
  static void copy(void* to, const void* from, std::size_t count) {
    if (count == 1) {
      std::construct_at(static_cast<T*>(to), *static_cast<const T*>(from));
    } else {
      std::uninitialized_copy_n(static_cast<const T*>(from), count, static_cast<T*>(to));
    }
  }

  static void gather(void* to, const void* from, const RowIndex* rows, std::size_t count) {
    std::size_t made = 0;
    try {
      for (; made < count; ++made) {
        std::construct_at(static_cast<T*>(to) + made, static_cast<const T*>(from)[rows[made]]);
      }
    } catch (...) {
      destroy(to, made);
      throw;
    }
  }

  static void destroy(void* tuples, std::size_t count) noexcept {
    std::destroy_n(static_cast<T*>(tuples), count);
  }
};

template <class T>
inline constexpr TupleType kTupleType{
    .size = sizeof(T),
    .alignment = alignof(T),
    .plain_words = std::is_trivially_copyable_v<T> && sizeof(T) % 8 == 0 && sizeof(T) <= 64
                       ? sizeof(T) / 8
                       : 0,
    .copy = TupleOperations<T>::copy,
    .gather = TupleOperations<T>::gather,
    .destroy = std::is_trivially_destructible_v<T> ? nullptr : TupleOperations<T>::destroy};

/// A join or a merge tells its inputs apart by the address of their type, which may be the same on
/// both sides. This is not const, so that no linker folds the two into one.
template <class T>
inline constinit TupleType second_input_type = kTupleType<T>;

/// A trial's source sends the same rows in every lap, and leaves it to their readers to move them.
struct LapStart {
  std::int64_t number = 0;
  Position time_shift = 0;
};

class ReadAhead;

/// A borrowed view of some rows, as columns. It is valid only during the call that receives it.
struct Batch {
  const TupleType* type = nullptr;
  const void* tuples = nullptr;
  const KeyId* keys = nullptr;          ///< null: every row has key 0
  const Position* positions = nullptr;  ///< null: the receiver counts rows itself
  const Stamp* stamps = nullptr;        ///< null: every row has `stamp`
  std::uint32_t size = 0;
  KeyId key_limit = 1;  ///< above every key, so that loops over rows need no bounds check
  Stamp stamp{};
  ReadAhead* ahead = nullptr;  ///< of the source on this thread, if it reads an array

  template <class T>
  void set_tuples(const T* first, std::size_t count) noexcept {
    type = &kTupleType<T>;
    tuples = first;
    size = static_cast<std::uint32_t>(count);
  }

  template <class T>
  [[nodiscard]] std::span<const T> tuples_as() const noexcept {
    return {static_cast<const T*>(tuples), size};
  }

  [[nodiscard]] const void* tuple_at(std::size_t row) const noexcept {
    return static_cast<const std::byte*>(tuples) + row * type->size;
  }
  [[nodiscard]] KeyId key_at(std::size_t row) const noexcept {
    return keys != nullptr ? keys[row] : 0;
  }
  [[nodiscard]] Stamp stamp_at(std::size_t row) const noexcept {
    return stamps != nullptr ? stamps[row] : stamp;
  }

  [[nodiscard]] Batch slice(std::size_t first, std::size_t count) const noexcept {
    Batch part = *this;
    part.tuples = tuple_at(first);
    if (keys != nullptr) part.keys += first;
    if (positions != nullptr) part.positions += first;
    if (stamps != nullptr) part.stamps += first;
    part.size = static_cast<std::uint32_t>(count);
    return part;
  }
};

}  // namespace headrace::detail
