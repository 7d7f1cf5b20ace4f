#include "signatures/inspector.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace headrace::detail {

std::span<const Match> Inspector::inspect(const Packet& packet) {
  found_.clear();
  const auto segment = decode(packet);
  if (!segment || segment->transport != Transport::tcp) return found_;
  if (packet.row <= std::exchange(row_, packet.row)) streams_ = 0;
  Flow& flow = flows_.find(segment->flow(), packet.row).state;
  if (flow.identification.inspect(*segment) == Protocol::http && !segment->payload.empty()) {
    scan(flow.directions[segment->direction()], *segment);
  }
  return found_;
}

void Inspector::scan(Direction& direction, const Segment& segment) {
  using Limits = std::numeric_limits<std::int64_t>;
  auto& [gaps, latest] = direction;
  const std::uint32_t sequence = segment.sequence + ((segment.flags & kTcpSyn) != 0 ? 1 : 0);
  if (gaps.empty()) gaps.push_back({Limits::min(), Limits::max(), kNoStream});
  latest += static_cast<std::int32_t>(sequence - static_cast<std::uint32_t>(latest));
  const std::int64_t end = latest + std::ssize(segment.payload);

  auto gap = std::ranges::upper_bound(gaps, latest, {}, &Gap::end);
  while (gap != gaps.end() && gap->first < end) {
    if (gap->first < latest) {
      const Gap rest{latest, std::exchange(gap->end, latest), new_stream()};
      gap = gaps.insert(gap + 1, rest);
    }
    const auto skipped = static_cast<std::uint32_t>(gap->first - latest);
    gap->first = std::min(end, gap->end);
    const auto through = static_cast<std::size_t>(gap->first - latest);
    const std::size_t known = found_.size();
    scanner_->scan(gap->stream, text_of(segment.payload.first(through).subspan(skipped)), found_);
    for (Match& match : std::span(found_).subspan(known)) match.end += skipped;
    gap = gap->first == gap->end ? gaps.erase(gap) : gap + 1;
  }
}

std::size_t Inspector::new_stream() {
  scanner_->restart(streams_);
  return streams_++;
}

}  // namespace headrace::detail
