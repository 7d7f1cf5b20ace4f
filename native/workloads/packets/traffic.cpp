#include "packets/traffic.hpp"

#include <stdexcept>
#include <utility>

namespace headrace::detail {

Traffic::Traffic(Frames generated) : generated_(std::move(generated.bytes)) {
  Bytes rest = generated_;
  packets_.reserve(generated.sizes.size());
  for (const std::uint32_t size : generated.sizes) take_packet(rest, {size, LinkType::ethernet});
}

Traffic::Traffic(const Columns& capture) : times_(capture.get<Position>("times")) {
  Bytes rest = capture.get<std::uint8_t>("bytes");
  const auto frames = capture.get<FrameRecord>("frames");
  packets_.reserve(frames.size());
  for (const FrameRecord frame : frames) take_packet(rest, frame);
}

void Traffic::take_packet(Bytes& rest, FrameRecord frame) {
  if (frame.size > rest.size()) throw std::invalid_argument("the capture's columns do not agree");
  packets_.push_back({.data = rest.data(),
                      .size = frame.size,
                      .row = static_cast<RowIndex>(packets_.size()),
                      .link = frame.link});
  rest = rest.subspan(frame.size);
}

Lap Traffic::lap() const {
  Lap lap;
  lap.set_tuples<Packet>(packets_);
  lap.set_times(times_);
  return lap;
}

}  // namespace headrace::detail
