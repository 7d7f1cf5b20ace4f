#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "packets/decode.hpp"
#include "packets/flow_table.hpp"
#include "protocol/identify.hpp"
#include "signatures/matcher.hpp"

namespace headrace::detail {

/// Scans each byte of the HTTP flows that it is given once, when it first arrives. No packet is
/// held back, so a match is missed if its later bytes overtake its earlier ones.
class Inspector {
 public:
  explicit Inspector(const Matcher& matcher) : scanner_(matcher.make_scanner()) {}

  /// The matches that end in the packet's payload, valid until the next call. As for a
  /// `FlowTable`, a row that is not above the last begins a new lap.
  std::span<const Match> inspect(const Packet& packet);

 private:
  static constexpr std::size_t kNoStream = ~std::size_t{0};

  /// Bytes that have not come yet. `stream` has scanned those just before them.
  struct Gap {
    std::int64_t first;
    std::int64_t end;
    std::size_t stream;
  };

  struct Direction {
    std::vector<Gap> gaps;    // in order; the last is endless
    std::int64_t latest = 0;  // a sequence number that does not wrap
  };

  struct Flow {
    Identification identification;
    std::array<Direction, 2> directions;
  };

  void scan(Direction& direction, const Segment& segment);
  std::size_t new_stream();

  std::unique_ptr<Scanner> scanner_;
  FlowTable<Flow> flows_;
  std::vector<Match> found_;
  std::size_t streams_ = 0;
  RowIndex row_ = 0;
};

}  // namespace headrace::detail
