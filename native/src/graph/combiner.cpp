#include <utility>

#include "headrace/graph/node.hpp"

namespace headrace::detail {
namespace {

class Combiner final : public Node {
 public:
  Combiner(NodePtr first, NodePtr second) : first_(std::move(first)), second_(std::move(second)) {}

  void generate() override { first_->generate(); }
  void process(const Batch& batch) override { first_->process(batch); }
  bool process_rows(const Batch& batch, std::span<const RowIndex> rows) override {
    return first_->process_rows(batch, rows);
  }
  void on_watermark(Position time, Stamp stamp) override { first_->on_watermark(time, stamp); }
  void on_lap(LapStart lap) override { first_->on_lap(lap); }
  void on_barrier() override { first_->on_barrier(); }
  void finish() override { first_->finish(); }

  Output& run_on(ThreadContext& thread) override {
    first_->run_on(thread).add_lane(*second_);
    return second_->run_on(thread);
  }

 private:
  NodePtr first_;
  NodePtr second_;
};

}  // namespace

NodePtr combine(NodePtr first, NodePtr second) {
  if (first == nullptr) return second;
  if (second == nullptr) return first;
  return std::make_unique<Combiner>(std::move(first), std::move(second));
}

}  // namespace headrace::detail
