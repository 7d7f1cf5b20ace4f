#include <libcuckoo/cuckoohash_map.hh>

#include "peer_table.hpp"

namespace headrace::detail {
namespace {

/// With room to spare, it never grows, and finds most keys in the first of their two buckets.
template <class Hash>
class Cuckoo : public libcuckoo::cuckoohash_map<Labels, Coefficient, Hash> {
 public:
  explicit Cuckoo(std::size_t capacity) : Cuckoo::cuckoohash_map(capacity + (capacity / 4)) {}
};

}  // namespace

HEADRACE_TABLE(cuckoo) = make_table_benchmark<Cuckoo<ChosenHash>>;

}  // namespace headrace::detail
