#include "workload.hpp"

#include <array>

#include "algotrader/algotrader.hpp"
#include "headrace/platform/arguments.hpp"
#include "heap/heap_trial.hpp"
#include "kernel/kernel_trial.hpp"
#include "lookup/lookup.hpp"
#include "protocol/protocol.hpp"
#include "shell_model/shell_model.hpp"
#include "signatures/signatures.hpp"
#include "skyline/skyline.hpp"
#include "sum/sum.hpp"
#include "tokens/chain.hpp"
#include "tokens/multicast.hpp"
#include "tokens/ring.hpp"
#include "video/video.hpp"
#include "ysb/ysb.hpp"

namespace headrace::detail {

Workload workload_of(const Settings& settings) {
  static constexpr auto kWorkloads = std::to_array<Named<Workload>>({
      {"sum", {plan_sum, run_sum}},
      {"algotrader", {plan_algotrader, run_algotrader}},
      {"skyline", {plan_skyline, run_skyline}},
      {"ysb", {plan_ysb, run_ysb}},
      {"kernel", {plan_kernel, run_kernel}},
      {"multicast", {plan_multicast, run_multicast}},
      {"channel", {plan_channel, run_channel}},
      {"pipeline", {plan_pipeline, run_pipeline}},
      {"ring", {plan_ring, run_ring}},
      {"protocol", {plan_protocol, run_protocol}},
      {"signatures", {plan_signatures, run_signatures}},
      {"video", {plan_video, run_video}},
      {"recycle", {plan_heap<kRecycle>, run_heap<kRecycle>}},
      {"larson", {plan_heap<kLarson>, run_heap<kLarson>}},
      {"consume", {plan_heap<kConsume>, run_heap<kConsume>}},
      {"knary", {plan_heap<kKnary>, run_heap<kKnary>}},
      {"shell_model", {plan_heap<kShellModel>, run_heap<kShellModel>}},
      {"lookup", {plan_lookup, run_lookup}},
  });
  return find_named(kWorkloads, "workload", settings.get<std::string>("workload", "sum"));
}

}  // namespace headrace::detail
