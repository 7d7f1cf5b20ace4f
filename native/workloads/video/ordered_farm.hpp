#pragma once

// The nodes of the video's farm.

#include <cstddef>

#include "headrace/graph/node.hpp"
#include "headrace/graph/run_options.hpp"
#include "video/frame_ring.hpp"

namespace headrace::detail {

/// How many frames in a row go to one worker: a batch, if the ring has room for two of each.
std::size_t frames_per_turn(std::size_t batch, std::size_t workers) noexcept;

/// Takes pointers to frames, and deals tickets for them to the workers in turn.
NodePtr make_frame_emitter(const FrameRing& ring, std::size_t turn, const RunOptions& options);

NodePtr make_grey_worker(FrameRing& ring);

/// Passes tickets on in the order of their numbers. Those of a batch must be consecutive.
NodePtr make_frame_collector();

}  // namespace headrace::detail
