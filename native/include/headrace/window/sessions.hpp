#pragma once

// Session windows. The operator is compiled once. It numbers the open sessions, and leaves what is
// computed over them to an evaluator (see evaluators.hpp), whose `Key` is then one session's state.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"
#include "headrace/window/result_columns.hpp"
#include "headrace/window/row_order.hpp"
#include "headrace/window/task.hpp"

namespace headrace::detail {

/// A session's result. Like any window's, its position is the last instant before its end.
template <class Value>
struct Session {
  Position start;
  Value value;
};

template <class Result>
inline constexpr bool kIsSession = false;
template <class Value>
inline constexpr bool kIsSession<Session<Value>> = true;

/// Makes a function of a window's result one of a session's.
template <class Value, class Function>
auto in_session(Function function) {
  return [function = std::move(function)](const Session<Value>& session) mutable {
    return Session<decltype(function(session.value))>{session.start, function(session.value)};
  };
}

/// Keeps one state of an aggregate for each session. It can join two, so rows need no order.
template <class Aggregate>
struct Joining {
  using Input = typename Aggregate::Input;
  using Output = typename Aggregate::State;
  using Key = Output;

  static void open(Key& /*state*/, std::uint32_t /*already_open*/, std::uint32_t /*overlap*/) {}
  void add(Key& state, const Input& row) { aggregate.add(state, row); }
  void join(Key& state, Key& later) { aggregate.merge(state, close(later)); }
  static Output close(Key& state) { return std::exchange(state, Output{}); }

  [[no_unique_address]] Aggregate aggregate;
};

/// The states of the open sessions. A number is used again once it has been joined or closed.
class SessionStates {
 public:
  using Number = std::uint32_t;

  SessionStates() = default;
  SessionStates(const SessionStates&) = delete;
  SessionStates& operator=(const SessionStates&) = delete;
  virtual ~SessionStates() = default;

  virtual void open(Number session) = 0;

  /// `sessions` has an item for each row.
  virtual void add(const Batch& batch, const Number* sessions) = 0;
  virtual void join(Number session, Number later) = 0;

  /// Keeps the result until `send`.
  virtual void close(Number session, Position start) = 0;
  virtual void send(ResultColumns& columns, std::size_t key_limit, Output& out) = 0;
};

template <class Evaluator>
class EvaluatedSessions final : public SessionStates {
  using State = typename Evaluator::Key;
  using Result = Session<typename Evaluator::Output>;

 public:
  static constexpr bool kJoins =
      requires(Evaluator& evaluator, State& state) { evaluator.join(state, state); };

  explicit EvaluatedSessions(Evaluator evaluator) : evaluator_(std::move(evaluator)) {}

  void open(Number session) override {
    if (session == slots_.size()) slots_.emplace_back();
    evaluator_.open(slots_[session].state, 0, 1);
  }

  void add(const Batch& batch, const Number* sessions) override {
    Slot* const slots = slots_.data();
    for (const auto& row : batch.tuples_as<typename Evaluator::Input>()) {
      evaluator_.add(slots[*sessions++].state, row);
    }
  }

  void join([[maybe_unused]] Number session, [[maybe_unused]] Number later) override {
    if constexpr (kJoins) evaluator_.join(slots_[session].state, slots_[later].state);
  }

  void close(Number session, Position start) override {
    results_.push_back(Result{start, evaluator_.close(slots_[session].state)});
  }

  void send(ResultColumns& columns, std::size_t key_limit, Output& out) override {
    out.send(columns.take(results_.data(), key_limit));
    results_.clear();
  }

 private:
  struct Slot {
    State state{};
  };

  Evaluator evaluator_;
  std::vector<Slot> slots_;
  Buffer<Result> results_;
};

/// The gap is the length of the task's windows. `states` are joined only if rows are out of order.
NodePtr make_session_cutter(const WindowTask& task, std::unique_ptr<SessionStates> states);

/// Sends a `Session` of the evaluator's output for each session, and each key's in order. An
/// evaluator that cannot join gets the rows sorted by time, as the watermark passes them.
template <class Evaluator>
NodePtr make_session_operator(WindowTask task, Evaluator evaluator) {
  using States = EvaluatedSessions<Evaluator>;
  NodePtr sorter;
  if (!States::kJoins && !std::exchange(task.rows_in_order, true)) sorter = make_time_sorter();
  return combine(std::move(sorter),
                 make_session_cutter(task, std::make_unique<States>(std::move(evaluator))));
}

}  // namespace headrace::detail
