#include "lookup/tables.hpp"

#include <array>

#include "headrace/platform/arguments.hpp"
#include "headrace/table/fixed_table.hpp"
#include "lookup/lookup.hpp"
#include "lookup/lru_cache.hpp"
#include "trial/tbb_module.hpp"

#if __has_include(<libcuckoo/cuckoohash_map.hh>)
#define HEADRACE_HAS_CUCKOO
#include <libcuckoo/cuckoohash_map.hh>
#endif

namespace headrace::detail {
namespace {

template <class Hash>
class Fixed {
 public:
  explicit Fixed(std::size_t capacity) : table_(capacity) {}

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
using Lru = LruCache<Labels, Coefficient, Hash>;

#ifdef HEADRACE_HAS_CUCKOO
/// With room to spare, it never grows, and finds most keys in the first of their two buckets.
template <class Hash>
class Cuckoo : public libcuckoo::cuckoohash_map<Labels, Coefficient, Hash> {
 public:
  explicit Cuckoo(std::size_t capacity) : Cuckoo::cuckoohash_map(capacity + (capacity / 4)) {}
};

constexpr TableMaker kMakeCuckoo = make_table_benchmark<Cuckoo>;
#else
constexpr TableMaker kMakeCuckoo = [](const LookupWork& /*work*/) -> std::unique_ptr<Benchmark> {
  throw std::runtime_error("headrace was built without libcuckoo");
};
#endif

std::unique_ptr<Benchmark> make_tbb_unordered(const LookupWork& work) {
  return tbb_module().make_unordered_map(work);
}

std::unique_ptr<Benchmark> make_tbb_hash(const LookupWork& work) {
  return tbb_module().make_hash_map(work);
}

}  // namespace

TableKind table_named(std::string_view name) {
  static constexpr auto kTables = std::to_array<Named<TableKind>>({
      {"fixed", {make_table_benchmark<Fixed>, 44}},
      {"lru", {make_table_benchmark<Lru>, 56}},
      {"tbb_unordered", {make_tbb_unordered, 112}},
      {"tbb_hash", {make_tbb_hash, 112}},
      {"cuckoo", {kMakeCuckoo, 88}},
  });
  return find_named(kTables, "lookup.table", name);
}

std::vector<std::string> lookup_libraries() {
  return {
#ifdef HEADRACE_HAS_CUCKOO
      "cuckoo",
#endif
#ifdef HEADRACE_HAS_XXHASH
      "xxhash",
#endif
  };
}

}  // namespace headrace::detail
