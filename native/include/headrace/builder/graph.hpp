#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

#include "headrace/builder/recipe.hpp"

namespace headrace {

struct Summary {
  std::uint64_t late_tuples = 0;
};

namespace detail {

/// The options say how a whole graph runs, and never change its results. Each returns a changed
/// copy. `plan` and `run` throw `std::invalid_argument` for a bad one.
template <class Self>
class WithOptions {  // NOLINT(bugprone-crtp-constructor-accessibility)
 public:
  Self pattern(std::string name) const { return with(&Pattern::pattern, std::move(name)); }
  Self workers(std::size_t count) const { return with(&Pattern::workers, count); }
  Self first_workers(std::size_t count) const { return with(&Pattern::first_workers, count); }
  Self second_workers(std::size_t count) const { return with(&Pattern::second_workers, count); }
  Self fusion(int level) const { return with(&Pattern::fusion, level); }
  Self inner_fusion(int level) const { return with(&Pattern::inner_fusion, level); }
  Self chain(bool chained) const { return with(&Pattern::chain, chained); }
  Self ordered(bool in_order) const { return with(&Pattern::ordered, in_order); }
  Self evaluation(std::string name) const { return with(&Recipe::evaluation, std::move(name)); }
  Self ownership(std::string name) const { return with(&Run::ownership, std::move(name)); }
  Self allocator(std::string name) const { return with(&Run::allocator, std::move(name)); }
  Self external_allocator(std::pmr::memory_resource& resource) const {
    return with(&Run::external_resource, &resource);
  }
  Self wait(std::string policy) const { return with(&Run::wait, std::move(policy)); }
  Self batch(std::size_t tuples) const { return with(&Run::batch, tuples); }
  Self capacity(std::size_t messages) const { return with(&Run::capacity, messages); }
  Self pin(std::string placement) const { return with(&Run::pin, std::move(placement)); }
  Self cpus(std::vector<int> numbers) const { return with(&Run::cpus, std::move(numbers)); }

 private:
  using Pattern = PatternOptions;
  using Run = RunOptions;

  template <class Options, class Field>
  Self with(Field Options::* option, Field value) const {
    Recipe changed = RecipeAccess::recipe_of(static_cast<const Self&>(*this));
    changed.has_options = true;
    if constexpr (std::same_as<Options, Pattern>) {
      changed.pattern.*option = std::move(value);
    } else if constexpr (std::same_as<Options, Run>) {
      changed.run.*option = std::move(value);
    } else {
      changed.*option = std::move(value);
    }
    return RecipeAccess::build<Self>(std::move(changed));
  }
};

}  // namespace detail

/// Streams that end in sinks.
class [[nodiscard]] Graph : public detail::WithOptions<Graph> {
 public:
  /// The threads that `run` would start, a line each, for people to read.
  [[nodiscard]] std::string plan() const { return recipe_.describe(); }

  /// Returns when all input has ended. An exception in any function stops all threads and is thrown
  /// from here.
  Summary run() const { return {.late_tuples = recipe_.run_to_end()}; }

 private:
  friend detail::RecipeAccess;

  explicit Graph(detail::Recipe recipe) : recipe_(std::move(recipe)) {}

  detail::Recipe recipe_;
};

/// One graph with all their sinks. A stage that several of them have runs once.
Graph together(const Graph& first, const std::same_as<Graph> auto&... others) {
  using Access = detail::RecipeAccess;
  detail::Recipe all = Access::recipe_of(first);
  ((all = all.beside(Access::recipe_of(others))), ...);
  return Access::build<Graph>(std::move(all));
}

}  // namespace headrace
