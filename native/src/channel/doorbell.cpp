#include "headrace/channel/doorbell.hpp"

namespace headrace {

const detail::Registry<WaitPart>& detail::wait_policies() {
  static const Registry<WaitPart> all("wait policy", {
                                                         HEADRACE_BUILT_IN(WaitPart, adaptive),
                                                         HEADRACE_BUILT_IN(WaitPart, spin),
                                                         HEADRACE_BUILT_IN(WaitPart, block),
                                                         HEADRACE_BUILT_IN(WaitPart, futex),
                                                         HEADRACE_BUILT_IN(WaitPart, backoff2),
                                                         HEADRACE_BUILT_IN(WaitPart, backoff3),
                                                         HEADRACE_BUILT_IN(WaitPart, managed),
                                                     });
  return all;
}

std::unique_ptr<WaitPolicy> make_wait_policy(std::string_view name, const WaitSettings& settings,
                                             const KeyMap& keys) {
  const WaitPart& part = detail::wait_policies().find_usable(name);
  return part.make(KeyValues(part, keys), settings);
}

}  // namespace headrace
