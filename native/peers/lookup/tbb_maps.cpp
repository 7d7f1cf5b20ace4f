// TBB's two concurrent maps as tables of `lookup`.

#include <oneapi/tbb/concurrent_hash_map.h>
#include <oneapi/tbb/concurrent_unordered_map.h>

#include <functional>
#include <memory>
#include <utility>

#include "peer_table.hpp"

namespace headrace::detail {
namespace {

/// TBB's default would go to its own heap, whichever malloc `allocator` names.
using FromMalloc = std::allocator<std::pair<const Labels, Coefficient>>;

template <class Hash>
class UnorderedMap {
 public:
  explicit UnorderedMap(std::size_t capacity) : map_(capacity) {}

  bool find(const Labels& labels, Coefficient& coefficient) const {
    const auto found = map_.find(labels);
    if (found == map_.end()) return false;
    coefficient = found->second;
    return true;
  }

  bool insert(const Labels& labels, Coefficient coefficient) {
    return map_.emplace(labels, coefficient).second;
  }

 private:
  tbb::concurrent_unordered_map<Labels, Coefficient, Hash, std::equal_to<>, FromMalloc> map_;
};

template <class Hash>
class HashMap {
 public:
  explicit HashMap(std::size_t capacity) : map_(capacity) {}

  bool find(const Labels& labels, Coefficient& coefficient) const {
    typename Map::const_accessor found;
    if (!map_.find(found, labels)) return false;
    coefficient = found->second;
    return true;
  }

  bool insert(const Labels& labels, Coefficient coefficient) {
    return map_.emplace(labels, coefficient);
  }

 private:
  struct HashAndCompare {
    static std::size_t hash(const Labels& labels) { return Hash{}(labels); }
    static bool equal(const Labels& one, const Labels& other) { return one == other; }
  };
  using Map = tbb::concurrent_hash_map<Labels, Coefficient, HashAndCompare, FromMalloc>;

  Map map_;
};

}  // namespace

HEADRACE_TABLE(tbb_unordered) = make_table_benchmark<UnorderedMap<ChosenHash>>;
HEADRACE_TABLE(tbb_hash) = make_table_benchmark<HashMap<ChosenHash>>;

}  // namespace headrace::detail
