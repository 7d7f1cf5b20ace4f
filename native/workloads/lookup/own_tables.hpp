#pragma once

#include "headrace/table/fixed_table.hpp"
#include "lookup/entries.hpp"
#include "lookup/lru_cache.hpp"

namespace headrace::detail {

template <class Hash>
class FixedLookupTable {
 public:
  explicit FixedLookupTable(std::size_t capacity) : table_(capacity) {}

  bool find(const Labels& labels, Coefficient& coefficient) const {
    const Coefficient* found = table_.find(labels);
    if (found == nullptr) return false;
    coefficient = *found;
    return true;
  }

  bool insert(const Labels& labels, Coefficient coefficient) {
    return table_.insert(labels, coefficient).status == InsertStatus::inserted;
  }

 private:
  FixedTable<Labels, Coefficient, Hash> table_;
};

template <class Hash>
using LruLookupTable = LruCache<Labels, Coefficient, Hash>;

}  // namespace headrace::detail
