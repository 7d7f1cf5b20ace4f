#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "headrace/graph/run_options.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/stage.hpp"

namespace headrace::detail {

/// All that a user's builder calls have said, with the types erased.
struct Recipe {
  explicit Recipe(StagePtr last);

  /// With one more stage, which also takes the rows of `other` if that is given.
  [[nodiscard]] Recipe then(const char* name, Stage::Kind kind,
                            const Recipe* other = nullptr) const;

  [[nodiscard]] Recipe then_stateless(const char* name, Query::Factory make,
                                      StagePtr moved_input = {}) const;

  /// Keeps the options.
  [[nodiscard]] Recipe into(Query::Factory make_sink) const;
  [[nodiscard]] Recipe beside(const Recipe& other) const;

  // These three change the last stage.
  [[nodiscard]] Recipe named(std::string name) const;
  [[nodiscard]] Recipe with_workers(std::size_t count) const;
  [[nodiscard]] Recipe with_copied_sink() const;

  // These two need a recipe that ends in sinks.

  /// Runs to the end, and returns the number of late rows.
  [[nodiscard]] std::uint64_t run_to_end() const;
  [[nodiscard]] std::string describe() const;

  /// For a chain that ends in its only window: the query of a new run, less its sink and its count
  /// of late rows. Its results are not decoded.
  [[nodiscard]] Query query_for(KeyCoding& keys) const;

  std::vector<StagePtr> ends;  ///< the last stage of a stream, or the sinks of a graph

  bool has_options = false;
  std::string evaluation = "auto";
  PatternOptions pattern;
  RunOptions run;
};

/// For a function whose form fixes how it is evaluated.
std::function<WindowFunction(Evaluation)> only_function(WindowFunction only, Evaluation way);

/// The one way to a builder's recipe, for other builders and for the benchmark workloads.
struct RecipeAccess {
  template <class Builder, class... More>
  static Builder build(Recipe recipe, More... more) {
    return Builder(std::move(recipe), std::move(more)...);
  }

  template <class Builder>
  static const Recipe& recipe_of(const Builder& builder) {
    return builder.recipe_;
  }
};

}  // namespace headrace::detail
