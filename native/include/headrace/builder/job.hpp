#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

#include "headrace/builder/recipe.hpp"
#include "headrace/pattern/key_dictionary.hpp"

namespace headrace {

/// The key of a stream that has none.
struct NoKey {
  bool operator==(const NoKey&) const = default;
};

/// The result of one window, which holds the rows or the times from `start` up to `end`.
template <class Key, class Value>
struct Result {
  Key key;
  std::int64_t start;
  std::int64_t end;
  Value value;
};

struct Summary {
  std::uint64_t late_tuples = 0;
};

namespace detail {

template <class Key, class Value, class Function>
class FunctionSink final : public Node {
  static constexpr bool kKeyed = !std::same_as<Key, NoKey>;

 public:
  FunctionSink(Function& function, void* dictionary, Position length)
      : function_(function), keys_(static_cast<KeyDictionary<Key>*>(dictionary)), length_(length) {}

  void process(const Batch& batch) override {
    const auto values = batch.tuples_as<Value>();
    for (std::size_t row = 0; row < values.size(); ++row) {
      const Position end = batch.positions[row] + 1;
      function_(Result<Key, Value>{key_of(batch.keys[row]), end - length_, end, values[row]});
    }
  }

  void on_watermark([[maybe_unused]] Position time, Stamp /*stamp*/) override {
    if constexpr (kKeyed) keys_->set_delivered(time);
  }

 private:
  [[nodiscard]] Key key_of([[maybe_unused]] KeyId id) const {
    if constexpr (kKeyed) {
      return keys_->key_of(id);
    } else {
      return {};
    }
  }

  Function& function_;
  KeyDictionary<Key>* keys_;
  Position length_;
};

/// The one way to a builder's recipe, for other builders and for the benchmark workloads.
struct RecipeAccess {
  template <class Builder>
  static Builder build(Recipe recipe) {
    return Builder(std::move(recipe));
  }

  template <class Builder>
  static const Recipe& recipe_of(const Builder& builder) {
    return builder.recipe_;
  }
};

}  // namespace detail

/// A whole query. The options say how it runs and never change its results; each returns a changed
/// copy. `plan` and `run` throw `std::invalid_argument` for a bad option.
template <class Key, class Value>
class [[nodiscard]] Job {
 public:
  Job pattern(std::string name) const { return with(&Pattern::pattern, std::move(name)); }
  Job workers(std::size_t count) const { return with(&Pattern::workers, count); }
  Job first_workers(std::size_t count) const { return with(&Pattern::first_workers, count); }
  Job second_workers(std::size_t count) const { return with(&Pattern::second_workers, count); }
  Job fusion(int level) const { return with(&Pattern::fusion, level); }
  Job inner_fusion(int level) const { return with(&Pattern::inner_fusion, level); }
  Job chain(bool chained) const { return with(&Pattern::chain, chained); }
  Job ordered(bool in_order) const { return with(&Pattern::ordered, in_order); }
  Job evaluation(std::string name) const {
    return with(&detail::Recipe::evaluation, std::move(name));
  }
  Job ownership(std::string name) const { return with(&Run::ownership, std::move(name)); }
  Job allocator(std::string name) const { return with(&Run::allocator, std::move(name)); }
  Job external_allocator(std::pmr::memory_resource& resource) const {
    return with(&Run::external_resource, &resource);
  }
  Job wait(std::string policy) const { return with(&Run::wait, std::move(policy)); }
  Job batch(std::size_t tuples) const { return with(&Run::batch, tuples); }
  Job capacity(std::size_t messages) const { return with(&Run::capacity, messages); }
  Job pin(std::string placement) const { return with(&Run::pin, std::move(placement)); }
  Job cpus(std::vector<int> numbers) const { return with(&Run::cpus, std::move(numbers)); }

  /// The threads that `run` would start, a line each, for people to read.
  [[nodiscard]] std::string plan() const { return recipe_.describe(); }

  /// Calls `sink` with each result, from one thread, and returns when the input has ended. An
  /// exception in any function stops all threads and is thrown from here.
  template <class Sink>
  Summary run(Sink&& sink) const {
    if constexpr (std::invocable<Sink&, Result<Key, Value>>) {
      return {.late_tuples = recipe_.run_into([&](void* dictionary) -> detail::NodePtr {
        return std::make_unique<detail::FunctionSink<Key, Value, Sink>>(
            sink, dictionary, recipe_.query.window.length);
      })};
    } else {
      static_assert(std::invocable<Sink&, Result<Key, Value>>,
                    "headrace: run() needs a function like void(const Result<Key, Value>&)");
      return {};
    }
  }

 private:
  friend detail::RecipeAccess;
  using Pattern = detail::PatternOptions;
  using Run = detail::RunOptions;

  explicit Job(detail::Recipe recipe) : recipe_(std::move(recipe)) {}

  template <class Options, class Field>
  Job with(Field Options::* option, Field value) const {
    Job changed = *this;
    if constexpr (std::same_as<Options, Pattern>) {
      changed.recipe_.pattern.*option = std::move(value);
    } else if constexpr (std::same_as<Options, Run>) {
      changed.recipe_.run.*option = std::move(value);
    } else {
      changed.recipe_.*option = std::move(value);
    }
    return changed;
  }

  detail::Recipe recipe_;
};

}  // namespace headrace
