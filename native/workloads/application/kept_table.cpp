#include "application/kept_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <optional>
#include <sstream>

namespace headrace::detail {
namespace {

constexpr std::size_t kLongestShownText = 80;

std::string_view kept_text(const KeptColumn& column, std::size_t row) {
  const auto start = static_cast<std::size_t>(row == 0 ? 0 : column.words[row - 1]);
  return std::string_view(column.text)
      .substr(start, static_cast<std::size_t>(column.words[row]) - start);
}

/// A message must be valid text, and a result's need not be.
std::string shown_text(std::string_view text) {
  std::string shown(text.substr(0, kLongestShownText));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return "'" + shown + "'";
}

}  // namespace

/// Pairs the rows of tables with the same columns.
class KeptTable::Matcher {
 public:
  struct Entry {
    const KeptTable* table;
    std::size_t row;
  };

  Matcher(std::span<const ColumnReader> readers, const Tolerance& tolerance)
      : readers_(readers), tolerance_(tolerance) {
    for (std::size_t column = 0; column < readers.size(); ++column) {
      (readers[column].type == ColumnType::real ? real_ : exact_).push_back(column);
    }
  }

  [[nodiscard]] std::vector<Entry> sorted(const KeptTable& table) const {
    std::vector<Entry> entries(table.columns_.front().words.size());
    for (std::size_t row = 0; row < entries.size(); ++row) entries[row] = {&table, row};
    std::ranges::sort(entries, [this](Entry one, Entry other) {
      if (const auto order = exact_order(one, other); std::is_neq(order)) return std::is_lt(order);
      for (const std::size_t column : real_) {
        if (place(one, column) != place(other, column))
          return place(one, column) < place(other, column);
      }
      return false;
    });
    return entries;
  }

  /// Takes a partner out of `pool` for each of `wanted`, and returns the first that has none.
  std::optional<Entry> strike(std::span<const Entry> wanted, std::vector<Entry>& pool) const {
    const auto is_taken = [](Entry entry) { return entry.table == nullptr; };
    auto first = pool.begin();
    for (const Entry entry : wanted) {
      first = std::find_if(first, pool.end(), [&](Entry other) {
        return !is_taken(other) && std::is_gteq(rough_order(other, entry));
      });
      const auto found = std::find_if(first, pool.end(), [&](Entry other) {
        return !is_taken(other) && (std::is_gt(rough_order(other, entry)) || agree(other, entry));
      });
      if (found == pool.end() || !agree(*found, entry)) return entry;
      found->table = nullptr;
    }
    std::erase_if(pool, is_taken);
    return std::nullopt;
  }

  [[nodiscard]] std::string shown(Entry entry) const {
    std::ostringstream text;
    text.precision(17);
    for (std::size_t index = 0; index < readers_.size(); ++index) {
      const KeptColumn& column = entry.table->columns_[index];
      text << (index == 0 ? "" : " ") << column.name << '=';
      if (readers_[index].type == ColumnType::text) {
        text << shown_text(kept_text(column, entry.row));
      } else if (readers_[index].type == ColumnType::real) {
        text << std::bit_cast<double>(column.words[entry.row]);
      } else {
        text << column.words[entry.row];
      }
    }
    return text.str();
  }

 private:
  [[nodiscard]] std::int64_t place(Entry entry, std::size_t column) const {
    return tolerance_.place_of(entry.table->columns_[column].words[entry.row]);
  }

  [[nodiscard]] bool agree_in(Entry one, Entry other, std::size_t column) const {
    return tolerance_.agree(static_cast<std::uint64_t>(place(one, column)),
                            static_cast<std::uint64_t>(place(other, column)));
  }

  [[nodiscard]] std::strong_ordering exact_order(Entry one, Entry other) const {
    for (const std::size_t column : exact_) {
      const KeptColumn& ones = one.table->columns_[column];
      const KeptColumn& others = other.table->columns_[column];
      const std::strong_ordering order =
          readers_[column].type == ColumnType::text
              ? kept_text(ones, one.row) <=> kept_text(others, other.row)
              : ones.words[one.row] <=> others.words[other.row];
      if (std::is_neq(order)) return order;
    }
    return std::strong_ordering::equal;
  }

  /// Rounding may have sorted the rows that are equal in this in another order.
  [[nodiscard]] std::strong_ordering rough_order(Entry one, Entry other) const {
    const std::strong_ordering order = exact_order(one, other);
    if (std::is_neq(order) || real_.empty() || agree_in(one, other, real_.front())) return order;
    return place(one, real_.front()) <=> place(other, real_.front());
  }

  [[nodiscard]] bool agree(Entry one, Entry other) const {
    return std::is_eq(exact_order(one, other)) &&
           std::ranges::all_of(real_, [&](std::size_t each) { return agree_in(one, other, each); });
  }

  std::span<const ColumnReader> readers_;
  const Tolerance& tolerance_;
  std::vector<std::size_t> exact_;
  std::vector<std::size_t> real_;
};

KeptTable::KeptTable(std::span<const ColumnReader> readers) : readers_(readers) {
  constexpr std::array kTypes = {"integer", "natural", "time", "key", "real", "text"};
  for (const ColumnReader& reader : readers) {
    columns_.push_back(
        {.name = reader.name, .type = kTypes.at(static_cast<std::size_t>(reader.type))});
  }
}

void KeptTable::add(const Batch& rows) {
  cells_.words.resize(rows.size);
  cells_.texts.resize(rows.size);
  for (std::size_t index = 0; index < readers_.size(); ++index) {
    readers_[index].read(rows, cells_);
    KeptColumn& column = columns_[index];
    if (readers_[index].type != ColumnType::text) {
      column.words.insert(column.words.end(), cells_.words.begin(), cells_.words.end());
      continue;
    }
    for (const std::string_view text : cells_.texts) {
      column.words.push_back(std::ssize(column.text += text));
    }
    cells_.made.clear();
  }
}

std::string KeptTable::difference_from(const KeptTable& required, const KeptTable& allowed,
                                       const Tolerance& tolerance) const {
  const Matcher matcher(readers_, tolerance);
  std::vector<Matcher::Entry> actual = matcher.sorted(*this);
  if (const auto missing = matcher.strike(matcher.sorted(required), actual)) {
    return "its reference has the result " + matcher.shown(*missing) + ", which did not come out";
  }
  std::vector<Matcher::Entry> spare = matcher.sorted(allowed);
  if (const auto surplus = matcher.strike(actual, spare)) {
    return "the result " + matcher.shown(*surplus) + " came out, which its reference lacks";
  }
  return "";
}

}  // namespace headrace::detail
