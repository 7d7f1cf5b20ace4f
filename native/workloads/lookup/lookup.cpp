// The workload `lookup`: threads that share a hash table, and seldom add to it.

#include <array>
#include <cmath>
#include <limits>

#include "headrace/platform/arguments.hpp"
#include "headrace/window/values.hpp"
#include "heap/heap_trial.hpp"
#include "lookup/own_tables.hpp"
#include "lookup/table_benchmark.hpp"
#include "trial/peer_export.hpp"
#include "trial/trial_memory.hpp"

namespace headrace::detail {
namespace {

struct TableKind {
  TableMaker make;         ///< null where a library has the table or the hash
  double bytes_per_entry;  ///< at most
};

constexpr auto kTables = std::to_array<Named<TableKind>>({
    {"fixed", {make_table_benchmark<FixedLookupTable<HashCombine>>, 44}},
    {"lru", {make_table_benchmark<LruLookupTable<HashCombine>>, 56}},
    {"tbb_unordered", {nullptr, 112}},
    {"tbb_hash", {nullptr, 112}},
    {"cuckoo", {nullptr, 88}},
});

constexpr auto kIsOwnHash = std::to_array<Named<bool>>({{"hash_combine", true}, {"xxhash", false}});

std::string table_name(const Settings& settings) {
  return WorkloadKeys(settings, "lookup").choice("table");
}

TableKind table_of(const Settings& settings) {
  TableKind table = find_named(kTables, "lookup.table", table_name(settings));
  const std::string hash = WorkloadKeys(settings, "lookup").choice("hash");
  if (!find_named(kIsOwnHash, "lookup.hash", hash)) table.make = nullptr;
  return table;
}

LookupWork work_of(const Settings& settings) {
  const WorkloadKeys keys(settings, "lookup");
  const double share = keys.number("insert_share");
  const auto tuples = settings.find<std::uint64_t>("tuples");
  if (!tuples && share > 0) {
    throw Unsupported(
        "the table is sized for all its inserts before the clock starts, so it must know how many "
        "will come; give tuples in place of duration, or lookup.insert_share=0");
  }
  const auto entries = keys.count<std::uint32_t>("entries");
  const auto insert_share = static_cast<std::uint64_t>(std::ceil(share * LookupWork::kWhole));
  const WideInteger inserts = WideInteger{tuples.value_or(0)} * insert_share / LookupWork::kWhole;
  if (entries + inserts >= std::numeric_limits<std::uint32_t>::max()) {
    throw Unsupported(
        "lookup.entries and the inserts come to 2^32 or more; lower tuples or lookup.insert_share");
  }
  return {.entries = entries,
          .capacity = entries + static_cast<std::size_t>(inserts),
          .insert_share = insert_share,
          .threads = settings.workers(),
          .seed = settings.seed()};
}

Demand demand_of(const Settings& settings) {
  if (const auto allocator = settings.find<std::string>("allocator");
      allocator && !allocator_parts().find(*allocator).has("from_malloc")) {
    throw Unsupported("each table of lookup gets its own memory, so " + *allocator +
                      " would serve nothing; give a malloc, such as allocator=glibc");
  }
  const double bytes =
      static_cast<double>(work_of(settings).capacity) * table_of(settings).bytes_per_entry;
  if (const auto free_bytes = settings.find<double>("free_bytes")) {
    require_spare_memory(bytes, *free_bytes, "the table's entries",
                         "lower lookup.entries, tuples or lookup.insert_share");
  }
  return {};
}

std::unique_ptr<Benchmark> make(const Settings& settings,
                                std::span<Allocator* const> /*allocators*/) {
  TableMaker make_table = table_of(settings).make;
  if (make_table == nullptr) {
    make_table = peer_export<TableMaker>(settings, "headrace_table_" + table_name(settings));
  }
  return make_table(work_of(settings));
}

const HeapWorkload kLookup{"lookup", demand_of, make};

Plan plan_lookup(const Settings& settings) { return plan_heap_trial(kLookup, settings); }

Report run_lookup(const Settings& settings, const Columns& /*columns*/) {
  Report report = run_heap_trial(kLookup, settings);
  // What the tables allocate is not seen from here.
  for (const char* column : {"allocations", "remote_frees"}) report.columns[column] = {};
  return report;
}

}  // namespace

HEADRACE_WORKLOAD(lookup) {
  constexpr double kSlowestInsertsPerSecond = 100'000;
  part.description =
      "Threads look up 18-byte keys in a hash table that they share, and seldom add to it.";
  is_heap_benchmark(part, {plan_lookup, run_lookup});
  part.effort = [](const Settings& settings) {
    const auto entries = WorkloadKeys(settings, "lookup").count<double>("entries");
    return Effort{.set_up_s = entries / kSlowestInsertsPerSecond};
  };
  part.trait("counts", "operations");
  part.default_for("duration", "null");
  part.default_for("tuples", "10M");
  part.choice("table", names_in(kTables),
              "The fixed table, a locked LRU cache, TBB's concurrent_unordered_map or "
              "concurrent_hash_map, or libcuckoo's map.")
      .by_default("fixed")
      .trait("keeps_work");
  part.choice("hash", names_in(kIsOwnHash),
              "The hash of a key: Boost's hash_combine over its 18 bytes, or XXH64.")
      .by_default("hash_combine")
      .trait("keeps_work");
  part.count("entries", 1, kMostObjects,
             "Entries in the table when the clock starts; look-ups are for these.")
      .by_default(1'000'000);
  part.number("insert_share", 0, 1,
              "The share of operations that add a new entry. Above 0, a trial needs tuples.")
      .by_default(0.01);
}

}  // namespace headrace::detail
