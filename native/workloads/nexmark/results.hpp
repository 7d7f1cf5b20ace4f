#pragma once

// The result of each query, and the numbers in its definition.

#include <cstdint>
#include <string>

#include "nexmark/events.hpp"

namespace headrace::nexmark {

inline constexpr double kEurosPerDollar = 0.908;
inline constexpr Id kWatchedMultiple = 123;
inline constexpr std::int32_t kLocalCategory = 10;
inline constexpr Nanos kWindow = 10 * kSecond;
inline constexpr Nanos kSlideOfQ5 = 2 * kSecond;
inline constexpr Nanos kSessionGap = 10 * kSecond;

/// q1
struct BidInEuros {
  Id auction;
  Id bidder;
  double price;
  Nanos time;
};

/// q2
struct WatchedBid {
  Id auction;
  std::int64_t price;
};

/// q3
struct LocalAuction {
  std::string name;
  std::string city;
  std::string state;
  Id auction;
};

/// q5
struct HotAuction {
  Nanos start;
  Id auction;
  std::int64_t bids;
};

/// q7
struct HighestBid {
  Nanos start;
  Id auction;
  Id bidder;
  std::int64_t price;
};

/// q8
struct NewSeller {
  Nanos start;
  Id id;
  std::string name;
};

/// q11
struct BidderSession {
  Id bidder;
  Nanos start;
  Nanos end;
  std::int64_t bids;
};

}  // namespace headrace::nexmark
