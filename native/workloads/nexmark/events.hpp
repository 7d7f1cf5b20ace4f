#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <headrace/part.hpp>
#include <string_view>
#include <vector>

namespace headrace::nexmark {

using Id = std::int64_t;

/// Padded with at least one zero.
template <std::size_t kBytes>
struct ShortText {
  [[nodiscard]] std::string_view view() const noexcept { return letters.data(); }

  std::array<char, kBytes> letters{};
};

/// A person who joins, an auction that opens, or a bid. NexmarkEvent.java reads these bytes too.
struct Event {
  enum class Kind : std::int32_t { person, auction, bid };  // NOLINT(performance-enum-size)

  [[nodiscard]] bool is_person() const noexcept { return kind == Kind::person; }
  [[nodiscard]] bool is_auction() const noexcept { return kind == Kind::auction; }
  [[nodiscard]] bool is_bid() const noexcept { return kind == Kind::bid; }

  Nanos time = 0;
  Id person = 0;  ///< who joins, sells or bids
  Id auction = 0;
  std::int64_t price = 0;  ///< of a bid
  Kind kind = Kind::bid;
  std::int32_t category = 0;  ///< of an auction

  // Of a person who joins.
  ShortText<16> name{};
  ShortText<16> city{};
  ShortText<8> state{};

  std::string_view extra{};  ///< stands for the fields that no query reads
};

// Whole hundreds, as every hundredth id is hot. A lap is no whole number of windows of the default
// size, so that the next laps have other results.
inline constexpr Id kPersonsPerLap = 10'100;
inline constexpr Id kAuctionsPerLap = 3 * kPersonsPerLap;

/// The first lap, whose times are `time_step` apart from 0.
std::vector<Event> generate_lap(std::uint64_t seed, Nanos time_step);

/// Each lap has persons and auctions of its own.
inline void move_to_lap(Event& event, std::int64_t lap) noexcept {
  event.person += lap * kPersonsPerLap;
  event.auction += lap * kAuctionsPerLap;
}

}  // namespace headrace::nexmark
