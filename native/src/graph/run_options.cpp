#include "headrace/graph/run_options.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "headrace/platform/arguments.hpp"
#include "headrace/platform/limits.hpp"
#include "headrace/platform/topology.hpp"

namespace headrace::detail {
namespace {

constexpr auto kPinnings = std::to_array<Named<Pinning>>({
    {"compact", Pinning::compact},
    {"spread", Pinning::spread},
    {"none", Pinning::none},
});

constexpr auto kOwnerships = std::to_array<Named<Ownership>>({
    {"wrapper", Ownership::wrapper},
    {"shared_ptr", Ownership::shared_ptr},
    {"copy", Ownership::copy},
});

}  // namespace

const WaitPart& RunOptions::wait_part() const { return wait_policies().find(wait); }

const AllocatorPart& RunOptions::allocator_part() const {
  return allocator_parts().find(allocator);
}

const AllocatorPart& RunOptions::external_allocator_part() const {
  return allocator_parts().find(external_allocator.empty() ? allocator : external_allocator);
}

std::optional<bool> RunOptions::spinner_yields(bool oversubscribed) const {
  if (!wait_part().has("never_sleeps")) return std::nullopt;
  return make_wait_policy(wait, {.oversubscribed = oversubscribed}, part_keys)->yields();
}

bool RunOptions::uses_static() const {
  return allocator_part().has("sized_ahead") || external_allocator_part().has("sized_ahead");
}

Ownership RunOptions::ownership_scheme() const {
  return find_named(kOwnerships, "ownership", ownership);
}

void RunOptions::check() const {
  require_between("batch", static_cast<long long>(batch), 1, kMostInBatchOrChannel);
  require_between("capacity", static_cast<long long>(capacity), 1, kMostInBatchOrChannel);
  for (const Declaration* part : std::initializer_list<const Declaration*>{
           &wait_part(), &allocator_part(), &external_allocator_part(), &queue_part()}) {
    [[maybe_unused]] const KeyValues checked(*part, part_keys);
  }
  find_named(kOwnerships, "ownership", ownership);
  find_named(kPinnings, "pinning", pin);
  const std::vector<int> allowed = allowed_cpus();
  for (const int cpu : cpus) {
    if (std::ranges::binary_search(allowed, cpu)) continue;
    throw std::invalid_argument("cpus holds " + std::to_string(cpu) +
                                ", but this process may not run there");
  }
}

std::string RunOptions::obstacle_to_manager(std::size_t threads) const {
  if (!wait_part().has("managed")) return "";
  const std::size_t cores = physical_cores(cpus_in_pinning_order(), manager.sysfs);
  if (threads <= cores) return "";
  return std::to_string(threads) + " threads outnumber " + std::to_string(cores) +
         (cores == 1 ? " physical core" : " physical cores");
}

std::vector<int> RunOptions::cpus_in_pinning_order() const {
  std::vector<int> chosen = allowed_cpus();
  if (!cpus.empty()) {
    std::erase_if(chosen, [this](int cpu) { return std::ranges::find(cpus, cpu) == cpus.end(); });
  }
  return pinning_order(chosen, find_named(kPinnings, "pinning", pin), manager.sysfs);
}

}  // namespace headrace::detail
