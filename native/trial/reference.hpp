#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "trial/audit.hpp"
#include "trial/lap.hpp"

namespace headrace::detail {

/// What the sources of a run sent.
struct Sent {
  std::vector<std::uint64_t> tuples_of_source;  ///< from the start of the first lap
  bool filled = false;                          ///< whether rows_to_fill() came before those
  bool ended = false;                           ///< whether the input ended, closing all windows

  /// Of each source's lap, where the sender had a use for them; they are slow to find again.
  std::vector<RowsByKey> rows_by_key{};
};

/// Which windows a run must give, and which rows they hold. It works from the definition of a
/// window, and shares no code with the engine.
class Reference {
 public:
  Reference(std::span<const Lap> sources, Sent sent, const WindowSpec& window);

  void add_windows_to(WindowTally& tally) const;

  [[nodiscard]] std::uint64_t late_rows() const noexcept { return late_rows_; }

  /// The tuples of `key` from position `start` to `last`. Those of each source are in order.
  [[nodiscard]] std::vector<std::byte> window(KeyId key, Position start, Position last) const;

 private:
  struct Source {
    Lap lap;
    std::uint64_t tuples;
    RowsByKey rows_of_key;  // in one lap; by time under time windows

    [[nodiscard]] std::int64_t laps_with(std::size_t row) const noexcept;
  };

  /// The first and the last of a run of consecutive windows, by their starts.
  using Run = std::pair<Position, Position>;

  void follow_time(Source& source);
  [[nodiscard]] Position filling_rows(KeyId key) const;
  void add_count_windows(KeyId key, WindowTally& tally) const;
  void add_time_windows(KeyId key, WindowTally& tally) const;
  void add_sessions(KeyId key, WindowTally& tally) const;
  void find_runs(const Source& source, KeyId key, std::vector<Run>& runs) const;

  std::vector<Source> sources_;
  WindowSpec spec_;
  bool filled_;
  bool ended_;
  Position watermark_;
  std::uint64_t late_rows_ = 0;
};

}  // namespace headrace::detail
