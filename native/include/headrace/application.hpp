#pragma once

// A graph of your own as a workload: a file that includes this, and has a `HEADRACE_WORKLOAD`, runs
// with `headrace sweep workload=FILE.cpp`.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/application/description.hpp"
#include "headrace/application/laps.hpp"
#include "headrace/application/workload_part.hpp"
#include "headrace/headrace.hpp"

namespace headrace {

/// Takes the results of a reference, in any order.
template <class R>
class Expected {
 public:
  /// One that must come out.
  void add(const R& result) { add_(batch_of(result)); }

  /// One that may come out or not, as where rounding decides whether it passes a threshold.
  void allow(const R& result) { allow_(batch_of(result)); }

 private:
  friend class Application;
  using Take = detail::ApplicationReference::Take;

  Expected(const Take& add, const Take& allow) : add_(add), allow_(allow) {}

  static detail::Batch batch_of(const R& result) {
    detail::Batch batch;
    batch.set_tuples(&result, 1);
    return batch;
  }

  const Take& add_;
  const Take& allow_;
};

/// What a workload's `build` function works with. It calls `source` once, builds a graph on that
/// stream, and gives the graph's end to `output`. The graph's functions must not keep this object.
class Application {
 public:
  Application(const detail::ApplicationContext& context, detail::ApplicationDescription& built)
      : context_(context), built_(built) {}
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application() = default;

  /// The part's own.
  [[nodiscard]] const KeyValues& keys() const noexcept { return context_.keys; }

  // The keys of these names.
  [[nodiscard]] std::uint64_t seed() const noexcept { return context_.seed; }
  [[nodiscard]] std::size_t workers() const noexcept { return context_.workers; }
  [[nodiscard]] Nanos time_step() const noexcept { return context_.time_step; }

  /// Then only the graph's threads are wanted, and no input need be made.
  [[nodiscard]] bool is_planning() const noexcept { return context_.is_planning; }

  /// A million or more, drawn as `keys`, `skew` and `seed` say. None while planning.
  [[nodiscard]] std::vector<std::uint32_t> draw_keys() const { return context_.draw_keys(); }

  [[nodiscard]] bool has_file() const noexcept { return context_.file.has_value(); }

  /// The furthest that a row of the file lags behind the latest `input.time` before it.
  [[nodiscard]] Nanos lateness() const noexcept { return context_.lateness; }

  /// What `make` returns for each row of `input.path`. Nothing while planning.
  template <std::invocable<const Row&> Make>
  [[nodiscard]] auto read(Make make) const {
    if (!context_.file) throw std::invalid_argument("it makes no input of its own; set input.path");
    const detail::FileRows& file = *context_.file;
    std::vector<std::decay_t<std::invoke_result_t<Make&, const Row&>>> tuples;
    tuples.reserve(file.count);
    for (std::size_t row = 0; row < file.count; ++row) tuples.push_back(make(Row(file, row)));
    return tuples;
  }

  /// The stream of `rows`, which a trial sends in laps.
  template <class T>
  Stream<T> source(std::vector<T> rows) {
    if (built_.input.type != nullptr) throw std::invalid_argument("it calls source() twice");
    built_.input = detail::OwnedRows(std::move(rows));
    built_.first_stage = detail::source_stage(
        context_.sources,
        [&make = context_.make_source](std::size_t index, std::size_t block) {
          return make(index, block);
        },
        sizeof(T));
    return detail::stream_from<T>(built_.first_stage);
  }

  /// `time` is a member that holds nanoseconds, or `nullptr`. Each lap moves it on by the span of
  /// all the times and their mean gap. From lap 1 on, `next_lap(tuple, lap)` may change more, such
  /// as ids. It is called for a copy, perhaps several times.
  template <class T, class Time, class NextLap = detail::SameInEachLap>
  auto source(std::vector<T> rows, Time time, NextLap next_lap = {}) {
    static_assert(std::invocable<NextLap&, T&, std::int64_t>,
                  "headrace: source() needs a function like void(Tuple&, std::int64_t lap)");
    if constexpr (!std::is_null_pointer_v<Time>) {
      using Member = std::invoke_result_t<Time&, T&>;
      static_assert(std::same_as<Member, long&> || std::same_as<Member, long long&>,
                    "headrace: source() needs the time as a member of type std::int64_t");
      std::vector<Nanos>& times = built_.times.emplace();
      times.reserve(rows.size());
      for (T& row : rows) times.push_back(std::invoke(time, row));
    }
    const detail::LapMove<T, Time, NextLap> move(time, next_lap);
    built_.in_lap = [move = move, copies = std::make_shared<detail::Buffer<T>>()](
                        const detail::Batch& batch, detail::LapStart lap) mutable -> const void* {
      move.start_lap(lap);
      copies->clear();
      copies->append_mapped(batch.tuples_as<T>(), move);
      return copies->data();
    };
    return Lapped(source(std::move(rows)), move);
  }

  /// With several sources, tuples with equal keys must all come from one, as keyed state and count
  /// windows need. Without this or `deals_in_turn`, a graph that sees its tuples' order takes only
  /// one source.
  template <class T, class KeyOf>
  void deals_by(KeyOf key_of) {
    static_assert(detail::KeyFunction<KeyOf, T>,
                  "headrace: deals_by() needs a function like Key(const Tuple&), whose Key has == "
                  "and a std::hash");
    built_.dealing = {&detail::kTupleType<T>, [key_of](const void* tuple) mutable {
                        return std::hash<detail::ResultOf<KeyOf, T>>{}(
                            std::invoke(key_of, *static_cast<const T*>(tuple)));
                      }};
  }

  /// Any source may send any tuple, since the results do not depend on the order of tuples.
  void deals_in_turn() { built_.dealing.emplace(); }

  /// Under `input.save_to`, NAME.parquet gets the source's tuples, or those that `keeps` chooses.
  template <class T>
  void saves(const std::string& name, const std::vector<Column<T>>& columns,
             const std::type_identity_t<std::function<bool(const T&)>>& keeps = {}) {
    built_.saved.push_back({.name = name,
                            .columns = {columns.begin(), columns.end()},
                            .type = &detail::kTupleType<T>,
                            .keeps = [keeps](const void* row) {
                              return !keeps || keeps(*static_cast<const T*>(row));
                            }});
  }

  /// The same for rows that are no stream, such as a model's parameters.
  template <class T>
  void saves_table(const std::string& name, std::vector<T> rows,
                   const std::vector<Column<T>>& columns) {
    saves<T>(name, columns);
    built_.saved.back().rows.emplace(std::move(rows));
  }

  /// The columns are what is checked, and what `output.path` gets.
  template <class R>
  void output(const Stream<R>& results, const std::vector<Column<R>>& columns) {
    if (built_.last_stage)
      throw std::invalid_argument("it calls output() twice; merge the streams");
    const detail::Recipe& recipe = detail::recipe_of(results);
    if (recipe.has_options) {
      throw std::invalid_argument(
          "its graph sets options, such as workers; leave them to the keys");
    }
    built_.last_stage = recipe.ends.front();
    built_.result_type = &detail::kTupleType<R>;
    built_.columns.assign(columns.begin(), columns.end());
  }

  /// `function` is like `void(std::span<const Tuple>, Expected<Result>&)`. It gets the stream's
  /// first `tuples` as if they were all, so every window closes.
  template <class Function>
  void reference(Function function, std::size_t tuples = kReferenceTuples) {
    set_reference(std::function(std::move(function)), tuples);
  }

  /// How far a floating-point column may be off: by this share of its size, and by this amount.
  void tolerate(double relative, double absolute = 0) noexcept {
    built_.relative_tolerance = relative;
    built_.absolute_tolerance = absolute;
  }

  /// Its state grows for as long as it runs, so the warm-up need not wait for memory to settle.
  void state_grows() noexcept { built_.state_grows = true; }

 private:
  static constexpr std::size_t kReferenceTuples = 100'000;

  template <class T, class R>
  void set_reference(const std::function<void(std::span<const T>, Expected<R>&)>& function,
                     std::size_t tuples) {
    using Take = detail::ApplicationReference::Take;
    const auto run = [function](const std::function<detail::Batch()>& next, const Take& add,
                                const Take& allow) {
      detail::Buffer<T> input;
      for (detail::Batch batch = next(); batch.size != 0; batch = next()) {
        for (const T& tuple : batch.tuples_as<T>()) input.push_back(tuple);
      }
      Expected<R> expected(add, allow);
      function(input.view(), expected);
    };
    built_.reference = {&detail::kTupleType<T>, &detail::kTupleType<R>, tuples, run};
  }

  const detail::ApplicationContext& context_;
  detail::ApplicationDescription& built_;
};

}  // namespace headrace
