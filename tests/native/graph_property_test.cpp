// Holds random graphs, under random options, to the naive operators of graph_reference.hpp.

#include <deque>
#include <headrace/headrace.hpp>
#include <optional>

#include "graph_reference.hpp"
#include "support.hpp"

namespace random_graphs {

namespace naive = graph_reference;
using headrace::Sender;
using naive::Item;
using naive::Items;
using ItemStream = headrace::Stream<Item>;

constexpr std::size_t kMostItems = 500;

enum class Order : std::uint8_t { none, within_keys, total };

/// A stream, and what it should hold.
struct Flow {
  ItemStream stream;
  Items items;
  Order order = Order::none;
  bool is_used = false;
};

struct Total {
  std::int64_t sum = 0;
  std::pair<std::int64_t, std::int64_t> last{INT64_MIN, 0};  // the order and the time of an item
};

template <class Windowed>
auto totals(const Windowed& windows) {
  return windows.aggregate(
      [](Total& total, const Item& item) {
        total = {total.sum + item.value, std::max(total.last, {item.order, item.time})};
      },
      [](Total& total, const Total& part) {
        total = {total.sum + part.sum, std::max(total.last, part.last)};
      });
}

ItemStream summaries(const headrace::Job<std::string, Total>& results, bool by_count = false) {
  return results.map([by_count](const auto& result) {
    Item item = naive::summary(result.key, result.start, result.end, result.value.sum);
    if (by_count) item.time = result.value.last.second;
    return item;
  });
}

class RandomGraph {
 public:
  explicit RandomGraph(int seed)
      : dice_(seed),
        pattern_(dice_.one_in(2)
                     ? dice_.of({"seq", "key_farm", "key_farm", "late_merge", "late_merge"})
                     : dice_.among(support::kPatterns)) {
    for (auto count = dice_.between(1, 3); count > 0; --count) add_source();
    for (auto count = dice_.between(1, 7); count > 0; --count) add_stage();
  }

  void check(std::size_t workers) {
    std::deque<Items> outputs;
    std::vector<const Flow*> sunk;
    std::optional<headrace::Graph> graph;
    for (const Flow& flow : flows_) {
      if (flow.is_used && !dice_.one_in(4)) continue;
      sunk.push_back(&flow);
      const auto one = flow.stream.to(
          [&output = outputs.emplace_back()](const Item& item) { output.push_back(item); });
      graph = graph ? together(*graph, one) : one;
    }
    graph = with_options(*graph).workers(workers);
    SCOPED_TRACE(pattern_ + "\n" + graph->plan());
    EXPECT_EQ(graph->run().late_tuples, late_);
    for (std::size_t sink = 0; sink < sunk.size(); ++sink) {
      Items expected = sunk[sink]->items;
      std::ranges::sort(expected);
      std::ranges::sort(outputs[sink]);
      EXPECT_TRUE(outputs[sink] == expected)
          << "flow " << sunk[sink] - flows_.data() << " has " << outputs[sink].size()
          << " items, and should have " << expected.size();
    }
  }

  [[nodiscard]] std::size_t items_of_last_stage() const { return flows_.back().items.size(); }

 private:
  headrace::Graph with_options(const headrace::Graph& graph) {
    const bool is_nested = pattern_.find('.') != std::string::npos;
    return graph.pattern(pattern_)
        .first_workers(is_nested ? dice_.of<std::size_t>({1, 2}) : 1)
        .second_workers(is_nested ? dice_.of<std::size_t>({1, 2}) : 1)
        .fusion(dice_.of({0, 1, 2}))
        .inner_fusion(dice_.of({0, 1, 2}))
        .chain(!dice_.one_in(4))
        .ordered(dice_.one_in(2))
        .evaluation(dice_.of({"auto", "auto", "whole", "incremental"}))
        .batch(dice_.of<std::size_t>({1, 3, 16, 1024}))
        .capacity(dice_.of<std::size_t>({1, 3, 64}))
        .wait(dice_.among(headrace::detail::wait_policies().names()))
        .ownership(dice_.of({"wrapper", "shared_ptr", "copy"}))
        .allocator(dice_.of({"slab", "malloc", "pool", "streamflow", "slots"}));
  }

  static std::string key_of(std::int64_t number) {
    return std::to_string(number) + " is too long a key to lie within its string";
  }

  /// Some are idle: they send nothing, or only say what time it is.
  Items draw_items() {
    const bool is_idle = dice_.one_in(6);
    const std::int64_t disorder = dice_.of({0, 4, 30});
    const std::int64_t step = dice_.of({1, 3, 12});
    Items items;
    for (std::int64_t time = dice_.between(-40, 40), count = dice_.between(0, is_idle ? 3 : 90);
         std::ssize(items) < count; time += dice_.between(0, step)) {
      items.push_back({key_of(dice_.between(1, keys_)), time - dice_.between(0, disorder),
                       is_idle || dice_.one_in(20) ? -1 : dice_.between(0, 999),
                       std::ssize(items)});
    }
    return items;
  }

  void add_source() {
    std::vector<Items>& parts = inputs_.emplace_back(dice_.of<std::size_t>({1, 1, 1, 2}));
    const std::int64_t lateness = dice_.of({0, 0, 5, 1000});
    Items kept;
    for (Items& part : parts) {
      part = draw_items();
      const Items timely = naive::timely(part, lateness);
      kept.insert(kept.end(), timely.begin(), timely.end());
      late_ += static_cast<std::size_t>(
          std::ranges::count_if(part, [](const Item& item) { return item.value >= 0; }));
    }
    late_ -= kept.size();
    const auto send = [&parts](Sender<Item>& out, std::size_t index) {
      for (const Item& item : parts[index]) {
        item.value < 0 ? out.advance_to(item.time) : out.send(item);
      }
    };
    const ItemStream stream =
        headrace::sources(parts.size(), send).event_time(&Item::time, lateness);
    // Count windows refuse a key from two of these sources, but not one from a later stage.
    flows_.push_back(parts.size() == 1 ? Flow{stream, kept, Order::total}
                                       : Flow{stream.filter(&is_item).parallelism(2), kept});
  }

  static bool is_item(const Item& item) { return item.value >= 0; }

  void add_stage() {
    // The latest flow is the likeliest input, so that chains get long.
    Flow& input = dice_.one_in(2) ? flows_.back() : any_flow();
    Flow& other = any_flow();
    const std::int64_t kind = dice_.between(0, 10);
    const bool has_two_inputs = kind >= 7;
    Flow next = has_two_inputs ? combined(kind, input, other)
                : kind >= 3    ? keyed(kind, input)
                               : stateless(kind, input);
    if (next.items.size() > kMostItems) return;
    input.is_used = true;
    other.is_used = other.is_used || has_two_inputs;
    if (kind != 7 && dice_.one_in(5)) {
      next.stream = next.stream.parallelism(dice_.of<std::size_t>({1, 3}));
      next.order = Order::none;
    }
    flows_.push_back(std::move(next));
  }

  Flow& any_flow() { return flows_.begin()[dice_.between(0, std::ssize(flows_) - 1)]; }

  [[nodiscard]] Flow stateless(std::int64_t kind, const Flow& input) const {
    const auto keeps = [](const Item& item) { return item.value % 3 != 0; };
    const auto rekey = [keys = keys_](Item item) {
      item.key = key_of(1 + item.value % keys);
      return item;
    };
    const auto repeat = [](const Item& item, Sender<Item>& out) {
      for (std::int64_t copy = 0; copy < item.value % 3; ++copy) out.send(item);
    };
    Items items;
    for (const Item& item : input.items) {
      const std::int64_t copies = kind == 0   ? std::int64_t{keeps(item)}
                                  : kind == 1 ? 1
                                              : item.value % 3;
      items.insert(items.end(), static_cast<std::size_t>(copies), kind == 1 ? rekey(item) : item);
    }
    if (kind == 0) return {input.stream.filter(keeps), items, input.order};
    if (kind == 2) return {input.stream.flat_map(repeat), items, input.order};
    return {input.stream.map(rekey), items,
            input.order == Order::total ? Order::total : Order::none};
  }

  Flow keyed(std::int64_t kind, const Flow& input) {
    const auto stream = input.stream.key_by(&Item::key);
    const std::int64_t length = dice_.between(1, 20);
    const std::int64_t slide = dice_.one_in(3) ? length : dice_.between(1 + length / 4, 24);
    if (kind == 3 && (pattern_ == "seq" || pattern_ == "key_farm")) {
      return {summaries(totals(stream.session_windows(length))),
              naive::sessions(input.items, length), Order::within_keys};
    }
    if (kind <= 4) {
      const std::int64_t origin = dice_.between(-9, 9);
      const auto results = totals(stream.time_windows(length, slide).origin(origin));
      return {summaries(dice_.one_in(4) ? results.parallelism(3) : results),
              naive::time_windows(input.items, length, slide, origin), Order::within_keys};
    }
    if (kind == 5) return counted(input, 1 + length / 4, 1 + slide / 6);
    if (input.order != Order::none) {
      return {stream.process([](std::int64_t& hash, Item item, Sender<Item>& out) {
                item.value = hash = naive::mixed(hash, item.value);
                out.send(std::move(item));
              }),
              naive::running_hashes(input.items), Order::within_keys};
    }
    using Counts = std::map<std::int64_t, std::int64_t>;
    return {stream.process([](Counts& counts, const auto& item, Sender<Item>& out) {
              out.send({item.key, item.time, ++counts[item.time]});
            }),
            naive::numbered_ties(input.items)};
  }

  /// Without an order, only items that are all alike give defined results, so the others go.
  static Flow counted(const Flow& input, std::int64_t length, std::int64_t slide) {
    Flow alike = input;
    if (input.order == Order::none) {
      const std::int64_t time = input.items.empty() ? 0 : input.items.back().time;
      const auto flatten = [time](const Item& item) {
        return Items(item.time == time ? 5 : 0, {item.key, time, 1});
      };
      alike = {input.stream.flat_map(flatten), {}};
      for (const Item& item : input.items) {
        for (const Item& copy : flatten(item)) alike.items.push_back(copy);
      }
    }
    return {summaries(totals(alike.stream.key_by(&Item::key).count_windows(length, slide)), true),
            naive::count_windows(alike.items, length, slide), Order::within_keys};
  }

  Flow combined(std::int64_t kind, const Flow& left, const Flow& right) {
    if (kind == 7) {
      Items both = left.items;
      both.insert(both.end(), right.items.begin(), right.items.end());
      return {left.stream.merge(right.stream), both};
    }
    const auto lefts = left.stream.key_by(&Item::key);
    const auto rights = right.stream.key_by(&Item::key);
    if (kind == 8) {
      return {lefts.join(rights, &naive::paired),
              naive::interval_join(left.items, right.items, INT64_MIN, INT64_MAX)};
    }
    if (kind == 9) {
      const std::int64_t lower = dice_.between(-15, 8);
      const std::int64_t upper = lower + dice_.of({0, 1, 7, 25});
      return {lefts.join(rights, headrace::Between{lower, upper}, &naive::paired),
              naive::interval_join(left.items, right.items, lower, upper)};
    }
    const std::int64_t length = dice_.between(1, 20);
    const headrace::SameWindow window{
        length, dice_.one_in(2) ? length : dice_.between(1 + length / 4, 24), dice_.between(-9, 9)};
    return {lefts.join(rights, window, &naive::paired).map([](const auto& result) {
              return naive::summary(result.key, result.start, result.end, result.value.value);
            }),
            naive::window_join(left.items, right.items, length, window.slide, window.origin)};
  }

  support::Dice dice_;
  std::string pattern_;
  std::int64_t keys_ = dice_.of({1, 4, 15});
  std::deque<std::vector<Items>> inputs_;
  std::vector<Flow> flows_;
  std::uint64_t late_ = 0;
};

TEST(RandomGraphs, AgreeWithTheNaiveOperators) {
  const int cases = support::kSanitized ? 80 : 300;
  int with_results = 0;
  for (int seed = 0; seed < cases && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph graph(seed);
    with_results += graph.items_of_last_stage() > 0 ? 1 : 0;
    for (const std::size_t workers : {1, 2, 7}) graph.check(workers);
  }
  EXPECT_GT(with_results, cases / 2);
}

}  // namespace random_graphs
