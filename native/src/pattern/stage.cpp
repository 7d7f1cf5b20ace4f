#include "headrace/pattern/stage.hpp"

#include <utility>

#include "headrace/platform/arguments.hpp"

namespace headrace::detail {

KeyCoding WindowStage::key_coding(std::size_t encoders, bool is_fed_by_sources) const {
  const bool is_exclusive = is_fed_by_sources && window.axis == Axis::rows;
  if (is_exclusive && encoders > 1 && !is_keyed) {
    throw Unsupported(
        "count windows need each key to come from one source; use key_by, or time windows");
  }
  return code_keys ? code_keys(encoders > 1, is_exclusive) : KeyCoding{};
}

StagePtr make_stage(Stage stage) { return std::make_shared<const Stage>(std::move(stage)); }

StagePtr source_stage(std::size_t count, Query::SourceFactory make, std::size_t tuple_bytes) {
  return make_stage({"source", SourceStage{count, std::move(make), tuple_bytes}, {}});
}

StagePtr sink_stage(StagePtr input, Query::Factory make) {
  auto make_only = [make = std::move(make)](std::size_t /*copy*/) { return make(); };
  return make_stage({"sink", SinkStage{std::move(make_only)}, {std::move(input)}});
}

StagePtr copied_sink_stage(StagePtr input, Query::CopyFactory make) {
  return make_stage({"sink", SinkStage{std::move(make), true}, {std::move(input)}});
}

}  // namespace headrace::detail
