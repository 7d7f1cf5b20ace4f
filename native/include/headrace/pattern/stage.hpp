#pragma once

// A dataflow graph as immutable data: what to compute, with nothing about how and no state of a
// run. A graph is known by its sinks, and a stage that is the input of several is a split.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "headrace/pattern/evaluation.hpp"
#include "headrace/pattern/join_rule.hpp"
#include "headrace/pattern/key_dictionary.hpp"
#include "headrace/pattern/query.hpp"

namespace headrace::detail {

struct Stage;
using StagePtr = std::shared_ptr<const Stage>;

struct SourceStage {
  std::size_t count;
  Query::SourceFactory make;
  std::size_t tuple_bytes;
};

/// Its node keeps the rows' times and stamps, and any number of copies may share the rows. One
/// without a name is always chained.
struct StatelessStage {
  Query::Factory make;

  /// If its node moves rows into their lap: the same input, moved already. Workers take that, since
  /// their senders may be in different laps.
  StagePtr moved_input{};
};

struct ClockStage {
  Query::Factory read_times;  ///< empty if the source sends them as a column
  Position lateness = 0;
};

struct MergeStage {};

/// One run's keys of a window stage: how they become ids, and the `KeyDictionary` of those.
struct KeyCoding {
  std::shared_ptr<Deliveries> dictionary;
  Query::Factory make_encoder;
};

struct WindowStage {
  WindowSpec window;
  bool is_keyed = true;
  bool sees_order = false;  ///< the function's result may depend on the order of ties

  /// Throws `Unsupported` for an evaluation that the user's function does not have.
  std::function<WindowFunction(Evaluation)> function{};

  /// Empty if rows come with their ids, or have no key. The arguments are the dictionary's.
  std::function<KeyCoding(bool is_shared, bool is_exclusive)> code_keys{};

  /// Makes tuples that hold their own keys and bounds. If empty, results keep those as columns.
  std::function<NodePtr(Deliveries* dictionary, Deliveries::Decoder* own)> decode{};

  /// For `encoders` nodes. Throws `Unsupported` if the sources cannot have keys of their own.
  [[nodiscard]] KeyCoding key_coding(std::size_t encoders, bool is_fed_by_sources) const;
};

/// Keyed state with one input, or a join with two. Each worker has a table of its own keys.
struct KeyedStage {
  struct Input {
    std::function<NodePtr(std::size_t workers)> make_router;  ///< empty if there is no key
    const TupleType* type = nullptr;  ///< if set, its batches bear this in place of their own
  };

  std::vector<Input> inputs;
  Query::Factory make;
  std::optional<JoinSpec> join{};
};

struct SinkStage {
  Query::CopyFactory make;
  bool is_copied = false;  ///< onto each thread that has results, if nodes are chained
};

struct Stage {
  using Kind = std::variant<SourceStage, StatelessStage, ClockStage, MergeStage, WindowStage,
                            KeyedStage, SinkStage>;

  std::string name;
  Kind kind;
  std::vector<StagePtr> inputs;
  std::optional<std::size_t> workers{};
};

StagePtr make_stage(Stage stage);
StagePtr source_stage(std::size_t count, Query::SourceFactory make, std::size_t tuple_bytes);
StagePtr sink_stage(StagePtr input, Query::Factory make);
StagePtr copied_sink_stage(StagePtr input, Query::CopyFactory make);

}  // namespace headrace::detail
