#pragma once

// What the identifier says of each packet, and how that is checked.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "headrace/platform/cpu.hpp"
#include "protocol/identify.hpp"

namespace headrace::detail {

struct Label {
  RowIndex row = 0;
  Protocol protocol = Protocol::other;
  bool begins_flow = false;

  bool operator==(const Label&) const = default;
};

/// Labels in brief, whatever their order.
struct alignas(kFalseSharingRange) Tally {
  void add(Label label) noexcept {
    const auto protocol = static_cast<std::size_t>(label.protocol);
    const std::uint64_t begun = label.begins_flow ? 1 : 0;
    ++packets[protocol];
    flows += begun;
    checksum += stirred(std::uint64_t{label.row} << 32 | protocol << 2 | begun << 1 | 1);
  }

  void add(const Tally& other, std::uint64_t times = 1) noexcept;

  /// Empty if there is no difference.
  [[nodiscard]] std::string difference_from(const Tally& expected) const;

  std::array<std::uint64_t, kProtocolNames.size()> packets{};
  std::uint64_t flows = 0;
  std::uint64_t checksum = 0;
};

/// Of `count` packets from position `first` on, where `lap` repeats for ever.
Tally tally_of(std::span<const Label> lap, std::uint64_t first, std::uint64_t count);

/// The labels of a lap, by one plain loop over a `std::map`.
std::vector<Label> reference_labels(std::span<const Packet> packets);

}  // namespace headrace::detail
