#include "headrace/channel/doorbell.hpp"

#include <array>

#include "headrace/platform/arguments.hpp"
#include "wait_adaptive.hpp"
#include "wait_backoff.hpp"
#include "wait_block.hpp"
#include "wait_futex.hpp"
#include "wait_spin.hpp"

namespace headrace::detail {
namespace {

using Factory = std::unique_ptr<Doorbell> (*)(const WaitSettings&);

template <class Policy>
std::unique_ptr<Doorbell> make(const WaitSettings& settings) {
  return std::make_unique<Policy>(settings);
}

constexpr auto kPolicies = std::to_array<Named<Factory>>({
    {"adaptive", make<AdaptiveWait>},
    {"spin", make<SpinWait>},
    {"block", make<BlockWait>},
    {"futex", make<FutexWait>},
    {"backoff2", make<BackoffWait<&WaitSettings::backoff2>>},
    {"backoff3", make<BackoffWait<&WaitSettings::backoff3>>},
    {"managed", make<BlockWait>},  // the runner adds the manager
});

}  // namespace

std::unique_ptr<Doorbell> make_doorbell(std::string_view policy, const WaitSettings& settings) {
  return find_named(kPolicies, "wait policy", policy)(settings);
}

std::vector<std::string> wait_policy_names() { return names_in(kPolicies); }

}  // namespace headrace::detail
