#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/graph/batch.hpp"

namespace headrace {

/// What an integer stands for in a file: itself, nanoseconds since 1970, or a `Row::key()`.
enum class As : std::uint8_t { value, time, key };

namespace detail {

enum class ColumnType : std::uint8_t { integer, natural, time, key, real, text };

/// One column of a few rows. A number is a word, and a real one is its bits.
struct ColumnCells {
  std::vector<std::int64_t> words;
  std::vector<std::string_view> texts;
  std::deque<std::string> made;  ///< those of the texts that lie in no row
};

struct ColumnReader {
  std::string name;
  ColumnType type = ColumnType::integer;

  /// Fills the first `rows.size` words or texts, for which there must be room.
  std::function<void(const Batch& rows, ColumnCells& cells)> read;
};

}  // namespace detail

/// A named field of a `T`: a number or text, given by a pointer to a member or by a function.
template <class T>
struct Column : detail::ColumnReader {
  template <class Get>
    requires std::invocable<const Get&, const T&>
  Column(std::string label, Get get, As meaning = As::value) {
    using Field = std::invoke_result_t<const Get&, const T&>;
    name = std::move(label);
    type = type_of<std::remove_cvref_t<Field>>(meaning);
    read = [get](const detail::Batch& rows, detail::ColumnCells& cells) {
      std::int64_t* word = cells.words.data();
      std::string_view* text = cells.texts.data();
      for (const T& row : rows.tuples_as<T>()) {
        if constexpr (std::floating_point<std::remove_cvref_t<Field>>) {
          *word++ = std::bit_cast<std::int64_t>(static_cast<double>(std::invoke(get, row)));
        } else if constexpr (kIsWhole<std::remove_cvref_t<Field>>) {
          *word++ = static_cast<std::int64_t>(std::invoke(get, row));
        } else if constexpr (std::is_array_v<std::remove_cvref_t<Field>>) {
          const auto& letters = std::invoke(get, row);
          const std::string_view all(letters, std::size(letters));
          *text++ = all.substr(0, all.find('\0'));
        } else if constexpr (std::is_reference_v<Field> || std::is_pointer_v<Field> ||
                             std::same_as<Field, std::string_view>) {
          *text++ = std::invoke(get, row);
        } else {
          *text++ = cells.made.emplace_back(std::invoke(get, row));
        }
      }
    };
  }

 private:
  template <class Field>
  static constexpr bool kIsWhole = std::integral<Field> || std::is_enum_v<Field>;

  template <class Field>
  [[nodiscard]] detail::ColumnType type_of(As meaning) const {
    using Type = detail::ColumnType;
    static_assert(kIsWhole<Field> || std::floating_point<Field> ||
                      std::convertible_to<const Field&, std::string_view>,
                  "headrace: a column must be a number or text");
    if constexpr (kIsWhole<Field>) {
      if (meaning != As::value) return meaning == As::time ? Type::time : Type::key;
      return std::is_unsigned_v<Field> && sizeof(Field) == sizeof(std::int64_t) ? Type::natural
                                                                                : Type::integer;
    } else {
      if (meaning == As::value) return std::floating_point<Field> ? Type::real : Type::text;
      throw std::invalid_argument("the column " + name + " must be an integer to be a time or key");
    }
  }
};

}  // namespace headrace
