#include "headrace/window/sessions.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <queue>

#include "headrace/window/timers.hpp"

namespace headrace::detail {
namespace {

class SessionCutter final : public Node {
  using Number = SessionStates::Number;

 public:
  SessionCutter(const WindowTask& task, std::unique_ptr<SessionStates> states)
      : task_(task), states_(std::move(states)) {}

  void process(const Batch& batch) override {
    if (batch.key_limit > keys_.size()) keys_.resize(batch.key_limit);
    if (batch.size > sessions_of_rows_.size()) sessions_of_rows_.resize(batch.size);
    find_sessions(batch);
    states_->add(batch, sessions_of_rows_.data());
    for (const auto& [session, later] : joins_) {
      states_->join(session, later);
      free_numbers_.push_back(later);
    }
    joins_.clear();
    columns_.caused_by(batch);
    for (const Ended& ended : ended_) close(ended.key, ended.session, ended.next_row);
    ended_.clear();
    flush();
  }

  void on_watermark(Position time, Stamp stamp) override {
    watermark_ = time;
    columns_.caused_by({.stamp = stamp});
    while (far_alarms_.take_due(time, due_)) {
      for (const KeyId id : due_) close_due_sessions(id);
    }
    while (!near_alarms_.empty() && near_alarms_.top().first <= time) {
      const KeyId id = near_alarms_.top().second;
      near_alarms_.pop();
      close_due_sessions(id);
    }
    flush();
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    watermark_ = kNever;
    columns_.caused_by({});
    for (KeyId id = 0; id < keys_.size(); ++id) close_due_sessions(id);
    flush();
    Node::finish();
  }

 private:
  static constexpr Position kNever = std::numeric_limits<Position>::max();
  static constexpr std::uint64_t kGrainsInGap = 8;

  struct Open {
    Position start = kBeforeAll;
    Position end = kBeforeAll;
    Number number = 0;
  };

  struct Key {
    [[nodiscard]] bool has_sessions() const noexcept { return newest.end != kBeforeAll; }

    Open newest;
    Position alarm = kNever;  // none of its sessions ends before this
  };

  struct Ended {
    KeyId key;
    RowIndex next_row;
    Open session;
  };

  /// Sessions of one key are disjoint, so the time of any one of its rows gives each its place.
  using Place = std::pair<KeyId, Position>;
  using Alarm = std::pair<Position, KeyId>;

  void find_sessions(const Batch& batch) {
    Key* const keys = keys_.data();
    Number* const sessions = sessions_of_rows_.data();
    const KeyId* const ids = batch.keys;
    const Position* const times = batch.positions;
    const Position gap = gap_;
    for (RowIndex row = 0, rows = batch.size; row < rows; ++row) {
      const KeyId id = ids != nullptr ? ids[row] : 0;
      const Position time = times[row];
      Open& newest = keys[id].newest;
      if (time >= newest.end) {
        sessions[row] = begin_newest(id, time, row);
      } else if (time < newest.start) [[unlikely]] {
        sessions[row] = place_before_newest(id, time);
      } else {
        newest.end = std::max(newest.end, time + gap);
        sessions[row] = newest.number;
      }
    }
  }

  [[gnu::noinline]] Number begin_newest(KeyId id, Position time, RowIndex row) {
    Key& key = keys_[id];
    if (key.has_sessions() && task_.rows_in_order) {
      ended_.push_back({.key = id, .next_row = row, .session = key.newest});
    } else if (key.has_sessions()) {
      earlier_.emplace(Place(id, key.newest.start), key.newest);
    }
    key.newest = open(id, time);
    return key.newest.number;
  }

  [[gnu::noinline]] Number place_before_newest(KeyId id, Position time) {
    const auto after = earlier_.upper_bound({id, time});
    const auto before = after != earlier_.begin() ? std::prev(after) : earlier_.end();
    Open& next = is_of(id, after) ? after->second : keys_[id].newest;
    const bool joins_previous = is_of(id, before) && time < before->second.end;
    if (time + gap_ <= next.start) {
      if (!joins_previous) {
        return earlier_.emplace_hint(after, Place(id, time), open(id, time))->second.number;
      }
      before->second.end = std::max(before->second.end, time + gap_);
      return before->second.number;
    }
    next.start = std::min(next.start, time);
    if (joins_previous) {
      joins_.emplace_back(before->second.number, next.number);
      next.start = before->second.start;
      next.number = before->second.number;
      earlier_.erase(before);
    }
    return next.number;
  }

  [[nodiscard]] bool is_of(KeyId id, std::map<Place, Open>::const_iterator session) const {
    return session != earlier_.end() && session->first.first == id;
  }

  Open open(KeyId id, Position time) {
    if (free_numbers_.empty()) free_numbers_.push_back(numbers_++);
    const Open session{.start = time, .end = time + gap_, .number = free_numbers_.back()};
    free_numbers_.pop_back();
    states_->open(session.number);
    set_alarm(id, session.end);
    return session;
  }

  /// Most sessions go on beyond the end that they have now. So an alarm is first set roughly and a
  /// little early, which is cheap, and exactly only once that end is near.
  void set_alarm(KeyId id, Position end) {
    const Position roughly = end & -grain_;
    const bool is_near = roughly <= watermark_;
    const Position alarm = is_near ? end : roughly;
    if (alarm >= keys_[id].alarm) return;
    keys_[id].alarm = alarm;
    is_near ? near_alarms_.emplace(alarm, id) : far_alarms_.set(id, alarm);
  }

  void close_due_sessions(KeyId id) {
    Key& key = keys_[id];
    if (key.alarm > watermark_ || !key.has_sessions()) return;  // an alarm that was replaced
    key.alarm = kNever;
    auto oldest = earlier_.lower_bound({id, kBeforeAll});
    for (; is_of(id, oldest); oldest = earlier_.erase(oldest)) {
      if (oldest->second.end > watermark_) return set_alarm(id, oldest->second.end);
      close(id, oldest->second, 0);
    }
    if (key.newest.end > watermark_) return set_alarm(id, key.newest.end);
    close(id, std::exchange(key.newest, {}), 0);
  }

  void close(KeyId id, const Open& session, RowIndex cause) {
    states_->close(session.number, session.start);
    free_numbers_.push_back(session.number);
    columns_.add(id, session.end - 1, cause);
    if (columns_.size() == ResultColumns::kCapacity) flush();
  }

  void flush() {
    if (columns_.size() == 0) return;
    columns_.relabel(task_);
    states_->send(columns_, keys_.size() * task_.key_replicas, out());
  }

  const WindowTask task_;
  const Position gap_ = task_.windows.length();
  const Position grain_ =
      static_cast<Position>(std::bit_ceil(static_cast<std::uint64_t>(gap_) / kGrainsInGap));
  const std::unique_ptr<SessionStates> states_;
  std::vector<Key> keys_;
  std::map<Place, Open> earlier_;  // the open sessions before each key's newest
  Number numbers_ = 0;
  std::vector<Number> free_numbers_;

  // What the rows of a batch do to the states, which is done after all have been added.
  std::vector<Number> sessions_of_rows_;
  std::vector<std::pair<Number, Number>> joins_;
  std::vector<Ended> ended_;

  Position watermark_ = kBeforeAll;
  Timers far_alarms_;
  std::vector<KeyId> due_;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> near_alarms_;
  ResultColumns columns_;
};

}  // namespace

NodePtr make_session_cutter(const WindowTask& task, std::unique_ptr<SessionStates> states) {
  return std::make_unique<SessionCutter>(task, std::move(states));
}

}  // namespace headrace::detail
