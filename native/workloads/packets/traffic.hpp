#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "packets/frames.hpp"
#include "packets/packet.hpp"
#include "trial/lap.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// A row of a capture's column `frames`.
struct FrameRecord {
  std::uint32_t size;
  LinkType link;
};

/// The packets of a lap. They are valid while this lives, and the columns if it borrows some.
class Traffic {
 public:
  explicit Traffic(Frames generated);

  /// Borrows a capture: `bytes` has the frames end to end, `frames` a record for each, and `times`,
  /// which only a replay needs, nanoseconds. Throws `std::invalid_argument` if they do not agree.
  explicit Traffic(const Columns& capture);

  Traffic(Traffic&&) = default;
  Traffic& operator=(Traffic&&) = default;

  [[nodiscard]] std::span<const Packet> packets() const noexcept { return packets_; }
  [[nodiscard]] Lap lap() const;

 private:
  void take_packet(Bytes& rest, FrameRecord frame);

  std::vector<std::uint8_t> generated_;
  std::vector<Packet> packets_;
  std::span<const Position> times_;
};

}  // namespace headrace::detail
