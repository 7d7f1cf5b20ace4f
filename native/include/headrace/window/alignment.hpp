#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "headrace/graph/node.hpp"
#include "headrace/platform/cpu.hpp"
#include "headrace/window/windows.hpp"

namespace headrace::detail {

/// How far one source has got. It decides only who waits, so no other memory is ordered by it.
struct alignas(kFalseSharingRange) SourceProgress {
  std::atomic<Position> time{kBeforeAll};
  std::atomic<std::uint64_t> barriers{0};
};

/// Sources whose rows meet in a window or a join.
using AlignedSources = std::deque<SourceProgress>;

/// Holds back the rows of source number `own` while their times are far ahead of another source's,
/// since every such row would have to be kept until the other has caught up. It is at most twice
/// `stride` rows ahead.
NodePtr make_aligner(std::shared_ptr<AlignedSources> sources, std::size_t own, std::size_t stride);

}  // namespace headrace::detail
