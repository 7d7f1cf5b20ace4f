#include "trial/reference.hpp"

#include <algorithm>
#include <limits>

namespace headrace::detail {
namespace {

constexpr Position kEarliest = std::numeric_limits<Position>::min();

std::int64_t floor_divide(std::int64_t number, std::int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

}  // namespace

std::int64_t Reference::Source::laps_with(std::size_t row) const noexcept {
  return static_cast<std::int64_t>(tuples / lap.rows()) + (row < tuples % lap.rows() ? 1 : 0);
}

Reference::Reference(std::span<const Lap> sources, Sent sent, const WindowSpec& window)
    : spec_(window),
      filled_(sent.filled),
      ended_(sent.ended),
      watermark_(std::numeric_limits<Position>::max()) {
  sent.rows_by_key.resize(sources.size());
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Lap& lap = sources[index];
    if (lap.rows() == 0) continue;
    RowsByKey& known = sent.rows_by_key[index];
    sources_.push_back(
        {lap, sent.tuples_of_source[index], known.empty() ? lap.rows_by_key() : std::move(known)});
    if (window.axis == Axis::time) follow_time(sources_.back());
  }
}

// Every time of a lap is above all of the lap before, so the same rows are late in each.
void Reference::follow_time(Source& source) {
  const Lap& lap = source.lap;
  std::vector<bool> late(lap.rows());
  Position latest = kEarliest;
  Position watermark = kEarliest;
  for (std::size_t row = 0; row < late.size(); ++row) {
    if (lap.key_of(row) == kFilteredOut) continue;
    const std::int64_t laps = source.laps_with(row);
    latest = std::max(latest, lap.times[row]);
    late[row] = latest - lap.times[row] > spec_.lateness;
    if (late[row]) late_rows_ += static_cast<std::uint64_t>(laps);
    if (laps > 0)
      watermark =
          std::max(watermark, lap.times[row] + (laps - 1) * lap.time_shift - spec_.lateness);
  }
  if (!ended_) watermark_ = std::min(watermark_, watermark);
  for (std::vector<RowIndex>& rows : source.rows_of_key) {
    std::erase_if(rows, [&](RowIndex row) { return late[row]; });
    std::ranges::sort(rows, {}, [&](RowIndex row) { return std::pair(lap.times[row], row); });
  }
}

Position Reference::filling_rows(KeyId key) const {
  return filled_ ? rows_to_fill(key, sources_.front().lap.key_count, spec_) : 0;
}

void Reference::add_windows_to(WindowTally& tally) const {
  for (KeyId key = 0; key < sources_.front().lap.key_count; ++key) {
    if (spec_.axis == Axis::rows) {
      add_count_windows(key, tally);
    } else if (spec_.sessions) {
      add_sessions(key, tally);
    } else {
      add_time_windows(key, tally);
    }
  }
}

void Reference::add_count_windows(KeyId key, WindowTally& tally) const {
  for (const Source& source : sources_) {
    if (source.rows_of_key[key].empty()) continue;
    const std::vector<RowIndex>& own = source.rows_of_key[key];
    const auto whole_laps = static_cast<Position>(source.tuples / source.lap.rows());
    const std::uint64_t rest = source.tuples % source.lap.rows();
    const Position rows = filling_rows(key) + (whole_laps * std::ssize(own)) +
                          (std::ranges::lower_bound(own, rest) - own.begin());
    for (Position end = spec_.length; end <= rows; end += spec_.slide) tally.add(key, end - 1);
  }
}

void Reference::add_time_windows(KeyId key, WindowTally& tally) const {
  std::vector<Run> runs;
  for (const Source& source : sources_) find_runs(source, key, runs);
  std::ranges::sort(runs);
  Position start = spec_.from_origin ? spec_.origin : kEarliest;
  for (const auto& [first, last] : runs) {
    start = std::max(start, first);
    for (; start <= last && start + spec_.length <= watermark_; start += spec_.slide) {
      tally.add(key, start + spec_.length - 1);
    }
  }
}

// A key's rows all come from one source.
void Reference::add_sessions(KeyId key, WindowTally& tally) const {
  Position start = kEarliest;
  Position end = kEarliest;
  const auto add_if_over = [&] {
    if (start != end && end <= watermark_) tally.add_session(key, start, end - 1);
  };
  for (const Source& source : sources_) {
    Position shift = 0;
    for (std::uint64_t first_row = 0; first_row < source.tuples; first_row += source.lap.rows()) {
      for (const RowIndex row : source.rows_of_key[key]) {
        if (first_row + row >= source.tuples) continue;
        const Position time = source.lap.times[row] + shift;
        if (time >= end) {
          add_if_over();
          start = time;
        }
        end = time + spec_.length;
      }
      shift += source.lap.time_shift;
    }
  }
  add_if_over();
}

void Reference::find_runs(const Source& source, KeyId key, std::vector<Run>& runs) const {
  const Position origin = spec_.origin % spec_.slide;
  const auto start_at_or_before = [&](Position time) {
    return origin + floor_divide(time - origin, spec_.slide) * spec_.slide;
  };
  Position next_start = kEarliest;
  Position shift = 0;
  for (std::uint64_t first_row = 0; first_row < source.tuples; first_row += source.lap.rows()) {
    for (const RowIndex row : source.rows_of_key[key]) {
      const Position time = source.lap.times[row] + shift;
      if (time < next_start || first_row + row >= source.tuples) continue;
      const Position first = start_at_or_before(time - spec_.length) + spec_.slide;
      if (first > next_start) runs.emplace_back(first, first);
      runs.back().second = start_at_or_before(time);
      next_start = runs.back().second + spec_.slide;
    }
    shift += source.lap.time_shift;
  }
}

std::vector<std::byte> Reference::window(KeyId key, Position start, Position last) const {
  std::vector<std::byte> tuples;
  for (const Source& source : sources_) {
    const Lap& lap = source.lap;
    const std::vector<RowIndex>& rows = source.rows_of_key[key];
    if (rows.empty()) continue;
    const auto take = [&](std::span<const RowIndex> chosen, std::int64_t lap_number) {
      const std::size_t taken = tuples.size();
      tuples.resize(taken + (chosen.size() * lap.type->size));
      lap.copy_tuples(tuples.data() + taken, chosen, lap_number);
    };
    if (spec_.axis == Axis::rows) {
      const Position filling = filling_rows(key);
      for (Position number = start - filling, end = last + 1 - filling; number < end;) {
        const std::int64_t lap_number = floor_divide(number, std::ssize(rows));
        const auto first = rows.begin() + (number - (lap_number * std::ssize(rows)));
        const Position count = std::min<Position>(end - number, rows.end() - first);
        take({first, first + count}, lap_number);
        number += count;
      }
      continue;
    }
    const auto time_of = [&](RowIndex row) { return lap.times[row]; };
    const Position first_lap = floor_divide(start - time_of(rows.back()), lap.time_shift);
    const Position last_lap =
        std::min(floor_divide(last - time_of(rows.front()), lap.time_shift), source.laps_with(0));
    for (Position lap_number = std::max<Position>(first_lap, 0); lap_number <= last_lap;
         ++lap_number) {
      const Position shift = lap_number * lap.time_shift;
      for (auto row = std::ranges::lower_bound(rows, start - shift, {}, time_of);
           row != rows.end() && time_of(*row) <= last - shift; ++row) {
        if (lap_number < source.laps_with(*row)) take({row, 1}, lap_number);
      }
    }
  }
  return tuples;
}

}  // namespace headrace::detail
