#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "headrace/pattern/query.hpp"
#include "trial/settings.hpp"
#include "trial/timed_source.hpp"

namespace headrace::detail {

/// The rows that a source sends over and over. Each lap adds `time_shift` to their times.
struct Lap {
  std::span<const KeyId> keys;  ///< empty if there is one key
  std::span<const Position> times;
  std::span<const double> values;
  KeyId key_count = 1;
  Position time_shift = 0;
};

/// A user's columns or generated ones, split by key among the sources.
class SumInput {
 public:
  SumInput(const Settings& settings, const Columns& columns, const WindowSpec& window);
  SumInput(const SumInput&) = delete;
  SumInput& operator=(const SumInput&) = delete;

  /// Throws `std::invalid_argument` if the settings cannot generate an input.
  static void check(const Settings& settings);

  [[nodiscard]] const Lap& whole() const noexcept { return whole_; }

  /// Key `k` comes from source `k % sources`.
  [[nodiscard]] const std::vector<Lap>& of_sources() const noexcept { return of_sources_; }

  /// About how many tuples it takes until nearly every tuple goes into full windows.
  [[nodiscard]] std::uint64_t tuples_to_fill(const WindowSpec& window) const;

 private:
  struct Storage {
    std::vector<KeyId> keys;
    std::vector<Position> times;
    std::vector<double> values;
  };

  void generate(const Settings& settings, bool with_times);
  void split(std::size_t sources);

  Storage generated_;
  Lap whole_;
  std::vector<Storage> split_;
  std::vector<Lap> of_sources_;
};

std::unique_ptr<Supply> make_lap_supply(const Lap& lap, const WindowSpec& window);

}  // namespace headrace::detail
