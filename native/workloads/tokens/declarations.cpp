#include "headrace/platform/limits.hpp"
#include "tokens/chain.hpp"
#include "tokens/multicast.hpp"
#include "tokens/ring.hpp"

namespace headrace::detail {

HEADRACE_WORKLOAD(channel) {
  part.description = "Passes 8-byte tokens from one thread to another.";
  part.is_stream({plan_channel, run_channel});
  part.trait("small_tuples");
  part.ignored_keys = {"workers", "chain"};
  part.default_for("allocator", "slots");
}

HEADRACE_WORKLOAD(pipeline) {
  part.description = "Passes 8-byte tokens through a line of stages that do no work.";
  part.is_stream({plan_pipeline, run_pipeline});
  part.trait("small_tuples");
  part.trait("workers_add_work");
  part.columns = {{"hop_latency_us", "latency", "Latency per stage", "us", "number",
                   "Mean transit time divided by the channels on the way."},
                  {"hop_latency_p50_us", "latency", "Median latency per stage", "us", "number",
                   "The same of the median, which a stall of the machine does not move."}};
}

HEADRACE_WORKLOAD(ring) {
  part.description =
      "Sends 8-byte tokens through stages that each work on them, and back to their source.";
  part.is_stream({plan_ring, run_ring});
  part.trait("workers_add_work");
  part.ignored_keys = {"chain"};
  part.count("cycles", 0, 100'000'000, "The work of a stage on a token, in processor cycles.")
      .by_default(1000);
  part.columns = {{"hops_per_s", "work", "Messages passed", "tuples/s", "number",
                   "Throughput times the channels of the ring.", "throughput_per_s"}};
}

HEADRACE_WORKLOAD(multicast) {
  part.description = "Sends each 64-byte token to a group of the workers, which only read it.";
  part.is_stream({plan_multicast, run_multicast});
  part.trait("workers_add_work");
  part.trait("multicasts");
  part.count("group", 1, kMostWorkers, "How many workers get each token; by default all.");
}

}  // namespace headrace::detail
