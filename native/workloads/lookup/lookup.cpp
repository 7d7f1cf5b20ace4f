#include "lookup/lookup.hpp"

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
  return settings.get<std::string>("lookup.table", "fixed");
}

TableKind table_of(const Settings& settings) {
  TableKind table = find_named(kTables, "lookup.table", table_name(settings));
  const auto hash = settings.get<std::string>("lookup.hash", "hash_combine");
  if (!find_named(kIsOwnHash, "lookup.hash", hash)) table.make = nullptr;
  return table;
}

LookupWork work_of(const Settings& settings) {
  const double share = settings.get("lookup.insert_share", 0.01);
  if (std::isnan(share) || share < 0 || share > 1) {
    throw std::invalid_argument("lookup.insert_share must be from 0 to 1");
  }
  const auto tuples = settings.find<std::uint64_t>("tuples");
  if (!tuples && share > 0) {
    throw Unsupported(
        "the table is sized for all its inserts before the clock starts, so it must know how many "
        "will come; give tuples in place of duration, or lookup.insert_share=0");
  }
  const std::uint32_t entries = count_setting(settings, "lookup.entries", 1'000'000);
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
  if (const auto allocator = settings.get<std::string>("allocator", "malloc");
      allocator != "malloc") {
    throw Unsupported("each table of lookup gets its own memory, so " + allocator +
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

}  // namespace

Plan plan_lookup(const Settings& settings) { return plan_heap_trial(kLookup, settings); }

Report run_lookup(const Settings& settings, const Columns& /*columns*/) {
  Report report = run_heap_trial(kLookup, settings);
  // What the tables allocate is not seen from here.
  for (const char* column : {"allocations", "remote_frees"}) report.columns[column] = {};
  return report;
}

}  // namespace headrace::detail
