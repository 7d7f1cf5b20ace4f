#include "trial/trial_memory.hpp"

#include <iomanip>
#include <sstream>

#include "headrace/memory/static.hpp"
#include "headrace/platform/arguments.hpp"

namespace headrace::detail {
namespace {

constexpr double kGiB = 1 << 30;

/// The rest is left to the workload's state, and to the machine's other programs.
constexpr double kUsableShare = 0.8;

/// What goes unused at the ends of the threads' shares.
constexpr double kWasteFactor = 1.07;

}  // namespace

double free_bytes(const Settings& settings) { return settings.get("free_bytes", 4 * kGiB); }

void require_spare_memory(double needed_bytes, double free_bytes, std::string_view what,
                          std::string_view advice) {
  const double usable = kUsableShare * free_bytes;
  if (needed_bytes <= usable) return;
  std::ostringstream refusal;
  refusal << std::fixed << std::setprecision(1) << what << " need " << needed_bytes / kGiB
          << " GiB, and " << usable / kGiB << " GiB can be spared; " << advice;
  throw Unsupported(refusal.str());
}

TrialMemory::TrialMemory(const Settings& settings)
    : allocators_(settings.run().part_keys), free_bytes_(free_bytes(settings)) {}

void TrialMemory::reserve_static(double bytes, std::size_t threads) {
  const double needed =
      bytes * kWasteFactor + static_cast<double>(threads * StaticResource::kShareBytes);
  require_spare_memory(needed, free_bytes_, "the static allocator never frees, so these tuples",
                       "lower tuples");
  allocators_.reserve_static(static_cast<std::size_t>(needed));
}

void TrialMemory::add_to(Report& report) const {
  std::uint64_t allocations = 0;
  std::uint64_t remote_frees = 0;
  for (const ThreadReport& thread : report.threads) {
    allocations += thread.totals.allocations;
    remote_frees += thread.totals.remote_frees;
  }
  report.set("allocations", allocations);
  report.set("remote_frees", remote_frees);
  report.set("held_bytes", allocators_.peak_bytes_held());
}

}  // namespace headrace::detail
