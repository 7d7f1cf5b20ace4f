#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "packets/decode.hpp"
#include "packets/flow_table.hpp"
#include "protocol/identify.hpp"
#include "signatures/matcher.hpp"

namespace headrace::detail {

/// Finds the matches in the reassembled streams of the HTTP flows that it is given. No packet is
/// held back: bytes are scanned when they first arrive, and of those behind a hole only as many are
/// kept as a match across its edge could need.
class Inspector {
 public:
  /// `matcher` was made of `signatures`. Both must outlive this.
  Inspector(const Matcher& matcher, const Signatures& signatures);

  /// The matches that the packet makes known, as `Detection` has them, valid until the next call.
  /// As for a `FlowTable`, a row that is not above the last begins a new lap.
  std::span<const Match> inspect(const Packet& packet);

 private:
  /// Bytes that have come, with none missing between them. `stream` has scanned up to their end.
  struct Run {
    std::int64_t first;
    std::int64_t end;
    std::size_t stream;
    std::string head{};  // the first `reach_` of them
  };

  struct Direction {
    std::vector<Run> runs;    // in order, with a hole between any two
    std::int64_t latest = 0;  // a sequence number that does not wrap
  };

  struct Flow {
    Identification identification;
    std::array<Direction, 2> directions;
    std::vector<Match> unreported;  // until the flow proves to be HTTP
  };

  // These add to `found_`, where a match ends at a sequence number.
  void scan(Direction& direction, const Segment& segment);
  void extend(Run& run, std::string_view bytes);
  void join(Run& run, Run& next);

  std::size_t new_stream();

  const Signatures& signatures_;
  std::size_t reach_;  // one less than the longest signature
  std::unique_ptr<Scanner> scanner_;
  FlowTable<Flow> flows_;
  std::vector<Match> found_;
  std::vector<std::size_t> spare_streams_;
  std::size_t streams_ = 0;
  RowIndex row_ = 0;
};

}  // namespace headrace::detail
