#include "headrace/window/row_order.hpp"

#include <limits>
#include <vector>

#include "held_rows.hpp"

namespace headrace::detail {
namespace {

class RowNumberer final : public Node {
 public:
  void process(const Batch& batch) override {
    if (batch.key_limit > rows_of_key_.size()) rows_of_key_.resize(batch.key_limit);
    if (batch.size > numbers_.size()) numbers_.resize(batch.size);
    Batch numbered = batch;
    for (std::size_t row = 0; row < numbered.size; ++row) {
      numbers_[row] = rows_of_key_[numbered.key_at(row)]++;
    }
    numbered.positions = numbers_.data();
    out().send(numbered);
  }

 private:
  std::vector<Position> rows_of_key_;
  std::vector<Position> numbers_;
};

class TimeSorter final : public Node {
 public:
  ~TimeSorter() override { rows_.discard(waiting_); }

  void process(const Batch& batch) override {
    rows_.expect(batch);
    for (std::size_t row = 0; row < batch.size; ++row) rows_.hold(waiting_, batch, row);
  }

  void on_watermark(Position time, Stamp stamp) override {
    release_before(time, stamp);
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    release_before(std::numeric_limits<Position>::max(), {});
    Node::finish();
  }

 private:
  void release_before(Position time, Stamp stamp) {
    while (!waiting_.empty() && waiting_.front().position < time) rows_.release(waiting_, stamp);
    rows_.flush();
  }

  HeldRows rows_{out()};
  RowHeap waiting_;
};

class Sequencer final : public Node {
 public:
  Sequencer(const Sequence& sequence, bool emits_partial)
      : windows_(sequence.windows),
        step_(sequence.step),
        has_gaps_(windows_.slide() > windows_.length()),
        emits_partial_(emits_partial) {}

  ~Sequencer() override {
    for (Key& key : keys_) rows_.discard(key.waiting);
  }

  void process(const Batch& batch) override {
    rows_.expect(batch);
    while (keys_.size() < batch.key_limit) {
      keys_.push_back({windows_.origin_of(static_cast<KeyId>(keys_.size())) + step_ - 1, {}});
    }
    for (std::size_t row = 0; row < batch.size; ++row) {
      const KeyId id = batch.key_at(row);
      Key& key = keys_[id];
      if (batch.positions[row] == key.expected) {
        rows_.pass(batch, row);
        release_what_follows(id, key);
      } else if (windows_.hold(id, batch.positions[row])) {
        rows_.hold(key.waiting, batch, row);
      }
    }
    rows_.flush();
  }

  void finish() override {
    for (Key& key : keys_) {
      while (emits_partial_ && !key.waiting.empty()) rows_.release(key.waiting, {});
    }
    rows_.flush();
    Node::finish();
  }

 private:
  struct Key {
    Position expected;
    RowHeap waiting;
  };

  void release_what_follows(KeyId id, Key& key) {
    for (;;) {
      Position start = key.expected + 1;
      if (has_gaps_) start = std::max(start, windows_.first_start(id, start));
      key.expected = start + step_ - 1;
      if (key.waiting.empty() || key.waiting.front().position != key.expected) return;
      rows_.release(key.waiting, key.waiting.front().stamp);
    }
  }

  const Windows windows_;
  const Position step_;
  const bool has_gaps_;
  const bool emits_partial_;
  HeldRows rows_{out()};
  std::vector<Key> keys_;
};

}  // namespace

NodePtr make_row_numberer() { return std::make_unique<RowNumberer>(); }

NodePtr make_time_sorter() { return std::make_unique<TimeSorter>(); }

NodePtr make_sequencer(const Sequence& sequence, bool emits_partial) {
  return std::make_unique<Sequencer>(sequence, emits_partial);
}

NodePtr make_row_orderer(const WindowTask& task) {
  if (!task.rows_have_positions) return make_row_numberer();
  return task.rows_in_order ? nullptr : make_time_sorter();
}

}  // namespace headrace::detail
