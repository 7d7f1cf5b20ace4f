#pragma once

// All code that uses oneTBB is in a module of its own, so that the rest loads where that is absent.

#include <memory>
#include <string>

namespace headrace::detail {

class Benchmark;
class TbbPool;
struct LookupWork;
struct TbbPoolOptions;

/// What the module offers. It exports one, as `headrace_tbb_module`.
struct TbbModule {
  std::unique_ptr<Benchmark> (*make_unordered_map)(const LookupWork&);
  std::unique_ptr<Benchmark> (*make_hash_map)(const LookupWork&);
  std::unique_ptr<TbbPool> (*make_pool)(const TbbPoolOptions&);
};

/// Why the module cannot be loaded; empty if it can.
const std::string& tbb_obstacle();

/// Loads it on first use. Throws `std::runtime_error` if there is an obstacle.
const TbbModule& tbb_module();

}  // namespace headrace::detail
