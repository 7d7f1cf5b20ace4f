#include "table_source.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>

#include "headrace/window/divisor.hpp"

namespace headrace::detail {
namespace {

class TableSource final : public Node {
 public:
  TableSource(const Table& table, const ValueColumn* column, const TableShares& shares,
              std::size_t index, std::size_t block)
      : table_(table), column_(column), shares_(shares), index_(index), block_(block) {}

  void generate() override {
    if (table_.times.empty() && shares_.sources > 1) return send_own_keys();
    const std::size_t stripe = shares_.stripe;
    for (std::size_t number = index_; number * stripe < table_.rows; number += shares_.sources) {
      if (number != 0 && !shares_.spreads.empty()) {
        out().watermark(shares_.spreads[number - 1].latest, {});
      }
      send_rows(number * stripe, std::min((number + 1) * stripe, table_.rows));
    }
  }

 private:
  void send_rows(std::size_t first, std::size_t end) {
    for (; first < end; first += block_) {
      const std::size_t count = std::min(block_, end - first);
      Batch batch{.keys = read_keys(first, count), .key_limit = key_limit_};
      if (!table_.times.empty()) batch.positions = &table_.times[first];
      if (column_ != nullptr && column_->kind() == ValueKind::real) {
        batch.set_tuples(&column_->reals[first], count);
      } else if (column_ == nullptr && numbers_.size() == count) {
        // Unlike counting, this does not make each number wait for the one before it.
        const RowNumber step = first - numbers_.front();
#pragma GCC unroll 4
        for (RowNumber& number : numbers_) number += step;
        batch.set_tuples(numbers_.data(), count);
      } else {
        gather_tuples(batch, count, [first](std::size_t place) { return first + place; });
      }
      out().send(batch);
    }
  }

  void send_own_keys() {
    const std::size_t sources = shares_.sources;
    const Divisor by_sources(static_cast<std::int64_t>(sources));
    // Multiplied by this, exactly the multiples of `sources` below 2^33 give less than it.
    const std::uint64_t inverse = ~std::uint64_t{0} / sources + 1;
    const std::uint64_t offset = (sources - index_) * inverse;
    const std::size_t step = block_ * std::min<std::size_t>(sources, 4);
    std::vector<RowIndex> places(step);
    for (std::size_t first = 0; first < table_.rows; first += step) {
      out().throw_if_cancelled();
      const std::size_t count = std::min(step, table_.rows - first);
      KeyId* const ids = read_keys(first, count);
      if (ids == nullptr) return index_ == 0 ? send_rows(0, table_.rows) : void();
      std::size_t kept = 0;
#pragma GCC unroll 4
      for (std::size_t place = 0; place < count; ++place) {
        places[kept] = static_cast<RowIndex>(place);
        kept += static_cast<std::size_t>(ids[place] * inverse + offset < inverse);
      }
      for (std::size_t place = 0; place < kept; ++place) {
        ids[place] = static_cast<KeyId>(by_sources.quotient(ids[places[place]]));
      }
      Batch batch{.keys = ids, .key_limit = static_cast<KeyId>((key_limit_ - 1) / sources + 1)};
      gather_tuples(batch, kept, [&places, first](std::size_t at) { return first + places[at]; });
      out().send(batch);
    }
  }

  /// Null if the table has none.
  KeyId* read_keys(std::size_t first, std::size_t count) {
    const auto read = [&](auto keys) {
      if (!keys.empty()) copy_keys(keys.subspan(first, count));
    };
    std::apply([&](auto... keys) { (read(keys), ...); }, table_.keys);
    return keys_.empty() ? nullptr : keys_.data();
  }

  /// Small integer keys serve as their own ids, and are checked a block at a time, while that block
  /// is in the cache anyway.
  template <class Key>
  void copy_keys(std::span<const Key> keys) {
    if (keys_.size() < keys.size()) keys_.resize(keys.size());
    // A key beyond the limit so far sets the top bit. Unlike a maximum, this is vector code on any
    // CPU.
    const auto last = static_cast<Key>(key_limit_ - 1);
    Key bits = 0;
    KeyId* const ids = keys_.data();
    for (std::size_t row = 0; row < keys.size(); ++row) {
      bits |= keys[row] | (last - keys[row]);
      ids[row] = static_cast<KeyId>(keys[row]);
    }
    if (std::countl_one(bits) != 0) {
      const Key largest = std::ranges::max(keys);
      if (largest >= table_.key_limit) throw KeysNotDense();
      key_limit_ = std::max(key_limit_, static_cast<KeyId>(largest) + 1);
    }
  }

  template <class RowAt>
  void gather_tuples(Batch& batch, std::size_t count, RowAt row_at) {
    const auto fill = [&](auto& tuples, auto tuple_of) {
      tuples.resize(count);
      auto* const to = tuples.data();
      for (std::size_t place = 0; place < count; ++place) to[place] = tuple_of(row_at(place));
      batch.set_tuples(to, count);
    };
    if (column_ == nullptr) {
      fill(numbers_, [](RowNumber row) { return row; });
    } else if (column_->kind() == ValueKind::real) {
      fill(reals_, [all = column_->reals](RowNumber row) { return all[row]; });
    } else {
      fill(integers_, [column = *column_](RowNumber row) { return column.integer_at(row); });
    }
  }

  const Table& table_;
  const ValueColumn* const column_;
  const TableShares& shares_;
  const std::size_t index_;
  const std::size_t block_;
  KeyId key_limit_ = 1;
  std::vector<KeyId> keys_;
  std::vector<double> reals_;
  std::vector<MaybeInteger> integers_;
  std::vector<RowNumber> numbers_;
};

}  // namespace

NodePtr make_table_source(const Table& table, const ValueColumn* column, const TableShares& shares,
                          std::size_t index, std::size_t block) {
  return std::make_unique<TableSource>(table, column, shares, index, block);
}

}  // namespace headrace::detail
