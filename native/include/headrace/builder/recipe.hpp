#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "headrace/graph/run_options.hpp"
#include "headrace/pattern/evaluation.hpp"
#include "headrace/pattern/pattern_options.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

/// One run's keys: how they become ids, and the `KeyDictionary` that turns those back.
struct KeyCoding {
  std::shared_ptr<void> dictionary;
  std::function<NodePtr()> make_encoder;
};

/// All that a user's builder calls have said, with the types erased.
struct Recipe {
  /// Everything but the function, the labeller, the sink and the count of late rows.
  Query query;

  std::function<KeyCoding(const Query&)> code_keys;  ///< empty if there is no key
  std::function<NodePtr()> read_times;               ///< empty under count windows

  /// Throws `Unsupported` for an evaluation that the user's function does not have.
  std::function<WindowFunction(Evaluation)> function;

  std::string evaluation = "auto";
  PatternOptions pattern;
  RunOptions run = unpinned();

  /// For a function whose form fixes how it is evaluated.
  void set_only_function(WindowFunction only, Evaluation way);

  /// The query of a new run, less its sink and its count of late rows.
  [[nodiscard]] Query query_for(KeyCoding& keys) const;

  /// Runs to the end, and returns the number of late rows. `make_sink` gets the dictionary.
  std::uint64_t run_into(const std::function<NodePtr(void* dictionary)>& make_sink) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// A library cannot know what else its program runs.
  static RunOptions unpinned() {
    RunOptions options;
    options.pin = "none";
    return options;
  }
};

}  // namespace headrace::detail
