#include "video/video.hpp"

#include <string>
#include <vector>

#include "trial/stream_trial.hpp"
#include "video/frame_check.hpp"
#include "video/ordered_farm.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

/// A prime, so that what the ring held before never looks right.
constexpr std::size_t kClipFrames = 251;

/// A batch ends with the lap, so that holds the clip often enough for the longest.
constexpr std::size_t kClipsPerLap = FrameRing::kFrames / kClipFrames;

/// `ring` and `check` are null if the graph is not to run.
StreamGraph graph_of(const Settings& settings, FrameRing* ring, FrameCheck* check) {
  StreamGraph graph(settings);
  const std::size_t width = settings.workers();
  const RunOptions options = settings.run();
  const std::size_t turn = frames_per_turn(options.batch, width);

  const NodeId source = graph.add_source(turn);
  const NodeId emitter =
      graph.add("emitter", [=] { return make_frame_emitter(*ring, turn, options); });
  std::vector<Block> workers;
  workers.reserve(width);
  while (workers.size() < width) {
    workers.push_back(Block::of(graph.add("worker" + std::to_string(workers.size()),
                                          [ring] { return make_grey_worker(*ring); })));
  }
  const NodeId collector = graph.add("collector", make_frame_collector);
  const NodeId sink = graph.add_sink("sink", [ring, check](const Batch& batch) {
    for (const FrameTicket& ticket : batch.tuples_as<FrameTicket>()) check->see(ticket);
    ring->release_before(check->seen());
  });

  Plan& plan = graph.plan;
  plan.pipeline({Block::of(source), plan.farm(emitter, workers, collector), Block::of(sink)});
  if (settings.chain()) {
    plan.fuse_into_senders(emitter);
    plan.fuse_into_senders(sink);
    if (width == 1) plan.fuse_into_senders(collector);
  }
  return graph;
}

}  // namespace

Plan plan_video(const Settings& settings) { return graph_of(settings, nullptr, nullptr).plan; }

Report run_video(const Settings& settings, const Columns& /*columns*/) {
  const std::vector<RgbFrame> clip = generate_clip(kClipFrames, settings.seed());
  std::vector<const RgbFrame*> frames(kClipsPerLap * kClipFrames);
  for (std::size_t row = 0; row < frames.size(); ++row) frames[row] = &clip[row % kClipFrames];
  Lap lap;
  lap.set_tuples<const RgbFrame*>(frames);

  FrameRing ring;
  FrameCheck check(clip, ring);
  const StreamTrial trial(graph_of(settings, &ring, &check), lap, settings);
  return trial.report(check.fault(trial.tuples_sent()));
}

HEADRACE_WORKLOAD(video) {
  part.description = "Turns 64 x 64 RGB frames grey in a farm that keeps their order.";
  part.is_stream({plan_video, run_video});
}

}  // namespace headrace::detail
