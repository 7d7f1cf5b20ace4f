#include "headrace/builder/recipe.hpp"

#include <atomic>
#include <utility>

#include "headrace/pattern/window_plan.hpp"

namespace headrace::detail {

void Recipe::set_only_function(WindowFunction only, Evaluation way) {
  function = [only = std::move(only), way](Evaluation wanted) {
    if (wanted == Evaluation::automatic || wanted == way) return only;
    throw Unsupported(
        way == Evaluation::whole
            ? "this function takes whole windows, and cannot be evaluated incrementally"
            : "this function is incremental, and cannot be given whole windows");
  };
}

Query Recipe::query_for(KeyCoding& keys) const {
  Query full = query;
  full.function = function(evaluation_named(evaluation));
  if (code_keys) {
    keys = code_keys(query);
  } else if (query.sources > 1 && query.window.axis == Axis::rows) {
    throw Unsupported(
        "count windows need each key to come from one source; use key_by, or time windows");
  }
  full.labeller = [times = read_times, encoder = keys.make_encoder] {
    return combine(times ? times() : nullptr, encoder ? encoder() : nullptr);
  };
  return full;
}

std::uint64_t Recipe::run_into(const std::function<NodePtr(void*)>& make_sink) const {
  std::atomic<std::uint64_t> late_rows{0};
  KeyCoding keys;
  Query full = query_for(keys);
  full.late_rows = &late_rows;
  full.sink = [&] { return make_sink(keys.dictionary.get()); };
  const WindowPlan plan(std::move(full), pattern, run);
  plan.start().join();
  return late_rows;
}

std::string Recipe::describe() const {
  KeyCoding keys;
  return WindowPlan(query_for(keys), pattern, run).plan().describe();
}

}  // namespace headrace::detail
