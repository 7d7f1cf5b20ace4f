#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "headrace/graph/outgoing.hpp"
#include "headrace/graph/stage_nodes.hpp"
#include "headrace/pattern/join_rule.hpp"
#include "headrace/table/flat_table.hpp"

namespace headrace::detail {

/// The rows of one input of a join that may yet find a partner.
template <class T, class Key>
class JoinSide {
 public:
  void add(const Key& key, const T& tuple, Position time, const JoinRule& rule) {
    if (latest_ == nullptr || time < latest_->times.first || time > latest_->times.last) {
      latest_ = &bucket_of(rule.bucket(time));
    }
    std::size_t& newest = latest_->newest_of_key[key];
    latest_->rows.emplace_back(tuple, time, newest);
    newest = latest_->rows.size();
  }

  /// Calls `visit(tuple, time)`.
  template <class Visit>
  void for_rows(const Key& key, JoinRule::Times times, Visit visit) const {
    for (auto at = buckets_.lower_bound(times.first); at != buckets_.end(); ++at) {
      const Bucket& bucket = at->second;
      if (bucket.times.first > times.last) return;
      const std::size_t* newest = bucket.newest_of_key.find(key);
      for (std::size_t number = newest != nullptr ? *newest : 0; number != 0;) {
        const Row& row = bucket.rows[number - 1];
        if (row.time >= times.first && row.time <= times.last) visit(row.tuple, row.time);
        number = row.previous;
      }
      if (bucket.times.last >= times.last) return;
    }
  }

  void drop_expired(Side side, Position watermark, const JoinRule& rule) {
    while (!buckets_.empty() && rule.partners(side, buckets_.begin()->first).last < watermark) {
      auto expired = buckets_.extract(buckets_.begin());
      Bucket& bucket = expired.mapped();
      latest_ = nullptr;
      // Or one burst would leave a large table to be cleared for ever after.
      if (bucket.rows.capacity() > kMostSlack * bucket.rows.size()) continue;
      bucket.rows.clear();
      bucket.newest_of_key.drain([](const Key& /*key*/, std::size_t /*newest*/) {});
      spares_.push_back(std::move(expired));
    }
  }

 private:
  static constexpr std::size_t kMostSlack = 16;

  struct Row {
    // NOLINTNEXTLINE(modernize-pass-by-value)
    Row(const T& tuple, Position time, std::size_t previous)
        : tuple(tuple), time(time), previous(previous) {}

    T tuple;
    Position time;
    std::size_t previous;  // of the same key, counted from 1
  };

  struct Bucket {
    JoinRule::Times times{};
    FlatTable<Key, std::size_t> newest_of_key;
    std::vector<Row> rows;
  };

  using Buckets = std::map<Position, Bucket>;  // by their last instant

  [[gnu::noinline]] Bucket& bucket_of(JoinRule::Times times) {
    if (!spares_.empty() && !buckets_.contains(times.last)) {
      spares_.back().key() = times.last;
      buckets_.insert(std::move(spares_.back()));
      spares_.pop_back();
    }
    Bucket& bucket = buckets_[times.last];
    bucket.times = times;
    return bucket;
  }

  Buckets buckets_;
  std::vector<typename Buckets::node_type> spares_;
  Bucket* latest_ = nullptr;
};

template <class Key, class Left, class Right>
struct JoinedPair {
  const Key& key;
  const Left& left;
  const Right& right;
  Position earlier;  ///< of their times
  Position later;
};

/// A symmetric hash join: each row looks for its partners among those that came before it, so a
/// pair is found once, whichever of the two comes first. `Pair` pushes a `JoinedPair`'s results.
template <class Left, class LeftKeyOf, class Right, class RightKeyOf, class Result, class Pair>
class JoinNode final : public Node {
  using Key = ResultOf<LeftKeyOf, Left>;

 public:
  JoinNode(const JoinSpec& spec, LeftKeyOf left_key_of, RightKeyOf right_key_of, Pair pair)
      : rule_(spec),
        left_key_of_(std::move(left_key_of)),
        right_key_of_(std::move(right_key_of)),
        pair_(std::move(pair)) {}

  void process(const Batch& batch) override {
    results_.caused_by(batch);
    if (batch.type == &second_input_type<Right>) {
      take<Side::right, Right>(batch, right_key_of_, rights_, lefts_);
    } else {
      take<Side::left, Left>(batch, left_key_of_, lefts_, rights_);
    }
    results_.flush();
  }

  void on_watermark(Position time, Stamp stamp) override {
    Node::on_watermark(time, stamp);
    lefts_.drop_expired(Side::left, time, rule_);
    rights_.drop_expired(Side::right, time, rule_);
  }

 private:
  template <Side kSide, class T>
  void take(const Batch& batch, auto& key_of, auto& own, const auto& other) {
    const auto tuples = batch.tuples_as<T>();
    constexpr std::size_t kLengthOfLoop = 4;  // beside others that are heavy
    HeavyLoop loop(batch, kLengthOfLoop * tuples.size());
    for (std::size_t row = 0; row < tuples.size(); ++row) {
      for (std::size_t part = 0; part < kLengthOfLoop; ++part) loop.fetch();
      const Position time = batch.positions != nullptr ? batch.positions[row] : 0;
      const JoinRule::Times partners = rule_.partners(kSide, time);
      if (partners.last < partners.first) continue;
      const Key& key = std::invoke(key_of, tuples[row]);
      results_.caused_by_row(row);
      other.for_rows(key, partners, [&](const auto& partner, Position partners_time) {
        const Position earlier = std::min(time, partners_time);
        const Position later = std::max(time, partners_time);
        if constexpr (kSide == Side::left) {
          pair_({key, tuples[row], partner, earlier, later}, rule_, results_);
        } else {
          pair_({key, partner, tuples[row], earlier, later}, rule_, results_);
        }
      });
      own.add(key, tuples[row], time, rule_);
    }
  }

  const JoinRule rule_;
  LeftKeyOf left_key_of_;
  RightKeyOf right_key_of_;
  Pair pair_;
  JoinSide<Left, Key> lefts_;
  JoinSide<Right, Key> rights_;
  Outgoing<Result> results_{out()};
};

}  // namespace headrace::detail
