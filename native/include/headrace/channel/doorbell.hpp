#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "headrace/platform/registry.hpp"
#include "headrace/wait.hpp"

namespace headrace::detail {

/// A wait policy as a channel sees it: one end waits at it, and the other rings.
using Doorbell = WaitPolicy;

inline std::unique_ptr<Doorbell> make_doorbell(std::string_view policy,
                                               const WaitSettings& settings) {
  return make_wait_policy(policy, settings);
}

const Registry<WaitPart>& wait_policies();

/// Returns the property that the policy lacks; empty if none. It may leave a thread stuck.
std::string check_conformance(const WaitPart& part, const KeyValues& keys,
                              const Announce& announce);

}  // namespace headrace::detail
