#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <utility>

#include "headrace/builder/graph.hpp"
#include "headrace/builder/keyed_stream.hpp"

namespace headrace {

template <class In, class Function>
class Mapped;

/// A stream of tuples. Using one twice splits it. Each thread that runs a stage has its own copy of
/// the stage's function. Wherever a function of a tuple is wanted, a pointer to a member serves
/// too.
template <class T>
class [[nodiscard]] Stream : public KeyedStream<T, detail::Unkeyed>,
                             public detail::WithOptions<Stream<T>> {
  static_assert(detail::Tuple<T>, "headrace: a tuple must be a copyable object");

 public:
  template <class Predicate>
  Stream filter(Predicate keeps) const {
    static_assert(std::predicate<Predicate&, const T&>,
                  "headrace: filter() needs a function like bool(const Tuple&)");
    if constexpr (std::predicate<Predicate&, const T&>) {
      return then<T, detail::FilterNode<T, Predicate>>("filter", std::move(keeps));
    } else {
      return *this;
    }
  }

  template <class Function>
  auto map(Function function) const {
    static_assert(detail::TupleFunction<Function, T>,
                  "headrace: map() needs a function like NewTuple(const Tuple&)");
    if constexpr (detail::TupleFunction<Function, T>) {
      return Mapped<T, Function>(*this, "map", std::move(function));
    }
  }

  /// `function` returns a range of any number of tuples, or sends them.
  template <class Function>
  auto flat_map(Function function) const {
    static_assert(detail::RangeFunction<Function, T> || detail::SendingFunction<Function, T>,
                  "headrace: flat_map() needs a function like std::vector<NewTuple>(const Tuple&) "
                  "or void(const Tuple&, Sender<NewTuple>&)");
    if constexpr (detail::RangeFunction<Function, T>) {
      using Item = std::ranges::range_value_t<detail::ResultOf<Function, T>>;
      auto send_all = [function](const T& tuple, Sender<Item>& out) mutable {
        for (auto&& item : std::invoke(function, tuple)) out.send(item);
      };
      return then<Item, detail::SendingNode<T, Item, decltype(send_all)>>("flat_map", send_all);
    } else if constexpr (detail::SendingFunction<Function, T>) {
      using Item = detail::SentBy<detail::Parameter<1, Function, T>>;
      return then<Item, detail::SendingNode<T, Item, Function>>("flat_map", std::move(function));
    }
  }

  /// Gives the rows times, which they keep through later stages. A tuple more than `lateness`
  /// behind the latest of its source is dropped.
  template <class TimeOf>
  Stream event_time(TimeOf time_of, std::int64_t lateness = 0) const {
    static_assert(detail::TimeFunction<TimeOf, T>,
                  "headrace: event_time() needs a function like std::int64_t(const Tuple&)");
    detail::ClockStage clock;
    clock.read_times = this->time_reader(std::move(time_of));
    clock.lateness = lateness;
    return Stream(this->recipe_.then("event_time", std::move(clock)));
  }

  /// The tuples of both. Its watermark is the lower of theirs.
  Stream merge(const Stream& other) const {
    return Stream(this->recipe_.then("merge", detail::MergeStage{}, &other.recipe_));
  }

  /// Keys are kept after their tuples have gone, so a key must own its data.
  template <class KeyOf>
  auto key_by(KeyOf key_of) const {
    return keyed(std::move(key_of), detail::NoMap<T>{});
  }

  /// Names the last stage, in plans and errors.
  Stream named(std::string name) const { return Stream(this->recipe_.named(std::move(name))); }

  /// Gives the last stage this many workers, whatever the option `workers` says.
  Stream parallelism(std::size_t count) const { return Stream(this->recipe_.with_workers(count)); }

  /// Each run calls a copy of `sink` with each tuple, from one thread.
  template <class Sink>
  Graph to(Sink sink) const {
    static_assert(std::invocable<Sink&, T>,
                  "headrace: to() or run() needs a function like void(const Tuple&); after a "
                  "window, the Tuple is a Result<Key, Value>");
    detail::Query::Factory make;
    if constexpr (std::invocable<Sink&, T>) {
      make = detail::factory_of<detail::FunctionSink<T, Sink>>(std::move(sink));
    }
    return detail::RecipeAccess::build<Graph>(this->recipe_.into(std::move(make)));
  }

  /// The same, but each thread that has tuples calls a copy of its own, at the same time as the
  /// others. So no one thread has to take the tuples of all workers.
  template <class Sink>
  Graph to_copies_of(Sink sink) const {
    return detail::RecipeAccess::build<Graph>(
        detail::RecipeAccess::recipe_of(to(std::move(sink))).with_copied_sink());
  }

  /// Runs the graph whose only sink is `sink` itself.
  template <class Sink>
  Summary run(Sink&& sink) const {
    return to(std::ref(sink)).run();
  }

  /// The threads that `run` would start, a line each, for people to read.
  [[nodiscard]] std::string plan() const { return this->recipe_.into({}).describe(); }

 protected:
  explicit Stream(detail::Recipe recipe) : KeyedStream<T, detail::Unkeyed>(std::move(recipe), {}) {}

  template <class KeyOf, class Origin>
  auto keyed(KeyOf key_of, [[maybe_unused]] Origin origin) const {
    static_assert(detail::KeyFunction<KeyOf, T>,
                  "headrace: key_by() needs a function like Key(const Tuple&), whose Key has == "
                  "and a std::hash");
    if constexpr (detail::KeyFunction<KeyOf, T>) {
      static_assert(!std::ranges::borrowed_range<detail::ResultOf<KeyOf, T>>,
                    "headrace: a key outlives its tuple, so it cannot be a view such as "
                    "std::string_view; return a std::string, or a reference to one");
      return detail::RecipeAccess::build<KeyedStream<T, KeyOf, Origin>>(
          this->recipe_, std::move(key_of), std::move(origin));
    }
  }

 private:
  friend detail::RecipeAccess;

  template <class Next, class StageNode, class Function>
  Stream<Next> then(const char* name, Function function) const {
    return detail::RecipeAccess::build<Stream<Next>>(
        this->recipe_.then_stateless(name, detail::factory_of<StageNode>(std::move(function))));
  }
};

/// A `Stream` that also knows the type of its last map, so that time windows after it can run that
/// map in their own loop.
template <class In, class Function>
class [[nodiscard]] Mapped : public Stream<detail::ResultOf<Function, In>> {
  using Base = Stream<detail::ResultOf<Function, In>>;

 public:
  Mapped(const Stream<In>& input, const char* name, Function function,
         detail::StagePtr moved_input = {})
      : Base(detail::RecipeAccess::recipe_of(input).then_stateless(
            name, detail::factory_of<detail::MapNode<In, Function>>(function),
            std::move(moved_input))),
        function_(std::make_shared<Function>(std::move(function))) {}

  Mapped& operator=(const Base& other) {
    Base::operator=(other);
    return *this;
  }

  template <class KeyOf>
  auto key_by(KeyOf key_of) const {
    return this->keyed(std::move(key_of),
                       detail::LastMap<In, Function>{is_last() ? function_ : nullptr});
  }

  auto time_windows(auto... arguments) const {
    return key_by(detail::Unkeyed{}).time_windows(std::move(arguments)...);
  }

 protected:
  /// False once it has been given another stream's value.
  [[nodiscard]] bool is_last() const { return this->recipe_.ends.front() == stage_; }

  std::shared_ptr<const Function> function_;

 private:
  detail::StagePtr stage_ = this->recipe_.ends.front();
};

namespace detail {

template <class T>
Stream<T> stream_from(StagePtr last) {
  return RecipeAccess::build<Stream<T>>(Recipe(std::move(last)));
}

template <class T>
const Recipe& recipe_of(const Stream<T>& stream) {
  return RecipeAccess::recipe_of(stream);
}

}  // namespace detail
}  // namespace headrace
