#include "signatures/inspector.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {

Inspector::Inspector(const Matcher& matcher, const Signatures& signatures)
    : signatures_(signatures),
      reach_(std::ranges::max_element(signatures, {}, &std::string::size)->size() - 1),
      scanner_(matcher.make_scanner()) {}

std::span<const Match> Inspector::inspect(const Packet& packet) {
  found_.clear();
  const auto segment = decode(packet);
  if (!segment || segment->transport != Transport::tcp) return {};
  if (packet.row <= std::exchange(row_, packet.row)) {
    streams_ = 0;
    spare_streams_.clear();
  }
  Flow& flow = flows_.find(segment->flow(), packet.row).state;
  const bool is_http = flow.identification.inspect(*segment) == Protocol::http;
  if (segment->payload.empty() || (!is_http && flow.identification.is_settled())) return {};

  // A body can overtake the request line, so a flow is scanned for as long as it may be HTTP.
  scan(flow.directions[segment->direction()], *segment);
  if (!is_http) {
    flow.unreported.insert(flow.unreported.end(), found_.begin(), found_.end());
    return {};
  }
  for (const Match match : std::exchange(flow.unreported, {})) found_.push_back(match);
  for (Match& match : found_) match.end -= segment->first_byte();
  return found_;
}

void Inspector::scan(Direction& direction, const Segment& segment) {
  auto& [runs, latest] = direction;
  latest += static_cast<std::int32_t>(segment.first_byte() - static_cast<std::uint32_t>(latest));
  const std::int64_t end = latest + std::ssize(segment.payload);

  auto run = std::ranges::lower_bound(runs, latest, {}, &Run::end);
  if (run == runs.end() || run->first > latest) {
    run = runs.insert(run, {.first = latest, .end = latest, .stream = new_stream()});
  }
  while (run->end < end) {
    const auto next = run + 1;
    const bool closes_hole = next != runs.end() && next->first <= end;
    const auto through = static_cast<std::size_t>((closes_hole ? next->first : end) - latest);
    const auto known = static_cast<std::size_t>(run->end - latest);
    extend(*run, text_of(segment.payload.first(through).subspan(known)));
    if (closes_hole) {
      join(*run, *next);
      runs.erase(next);
    }
  }
}

void Inspector::extend(Run& run, std::string_view bytes) {
  const std::size_t known = found_.size();
  scanner_->scan(run.stream, bytes, found_);
  for (Match& match : std::span(found_).subspan(known)) {
    match.end += static_cast<std::uint32_t>(run.end);
  }
  if (run.head.size() < reach_) run.head += bytes.substr(0, reach_ - run.head.size());
  run.end += std::ssize(bytes);
}

void Inspector::join(Run& run, Run& next) {
  const auto known = std::ssize(found_);
  extend(run, next.head);
  const auto was_found_in_next = [&](Match match) {
    const std::uint32_t depth = match.end - static_cast<std::uint32_t>(next.first);
    return signatures_[match.signature].size() <= depth;
  };
  found_.erase(std::remove_if(found_.begin() + known, found_.end(), was_found_in_next),
               found_.end());
  // Beyond its head, no later match can reach back across the edge, so its own stream will do.
  if (run.end < next.end) std::swap(run.stream, next.stream);
  run.end = next.end;
  spare_streams_.push_back(next.stream);
}

std::size_t Inspector::new_stream() {
  if (spare_streams_.empty()) spare_streams_.push_back(streams_++);
  const std::size_t stream = spare_streams_.back();
  spare_streams_.pop_back();
  scanner_->restart(stream);
  return stream;
}

}  // namespace headrace::detail
