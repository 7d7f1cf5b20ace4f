#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "headrace/graph/node.hpp"
#include "headrace/memory/buffer.hpp"

namespace headrace::detail {

/// Replaces each tuple by a function of it.
template <class Input, class Function>
class MapNode final : public Node {
 public:
  explicit MapNode(Function function) : function_(std::move(function)) {}

  void process(const Batch& batch) override {
    for (const Input& tuple : batch.tuples_as<Input>()) mapped_.push_back(function_(tuple));
    Batch result = batch;
    result.set_tuples(mapped_.data(), mapped_.size());
    out().send(result);
    mapped_.clear();
  }

 private:
  Function function_;
  Buffer<std::remove_cvref_t<std::invoke_result_t<Function&, const Input&>>> mapped_;
};

template <class Input, class Function>
NodePtr make_map(Function function) {
  return std::make_unique<MapNode<Input, Function>>(std::move(function));
}

}  // namespace headrace::detail
