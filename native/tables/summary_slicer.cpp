#include "summary_slicer.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "headrace/memory/small_vector.hpp"
#include "headrace/pattern/aggregate_function.hpp"
#include "headrace/window/open_slices.hpp"
#include "row_run.hpp"
#include "summary_pool.hpp"

namespace headrace::detail {
namespace {

/// The aggregate of the stages after the slicer.
struct Summaries {
  using State = SmallVector<SummaryBlock, 10>;  // half a dozen statistics need no allocation

  void merge(State& state, const State& later) const { summariser->merge(state, later); }

  std::shared_ptr<const Summariser> summariser;
};

using SummaryPart = SlicePart<KeyId, Summaries::State>;

using SummarySlices = OpenSlices<KeyId, SummaryBlock*>;

/// Keeps the summaries of open slices in a pool, so that the slices' tables hold only addresses.
class SummaryKeeper : public Node {
 protected:
  SummaryKeeper(const Windows& windows, std::shared_ptr<const Summariser> summariser)
      : summariser_(std::move(summariser)), slices_(windows) {}

  [[nodiscard]] const Summariser& summariser() const noexcept { return *summariser_; }
  SummaryPool& pool() noexcept { return pool_; }
  SummarySlices& slices() noexcept { return slices_; }

  SummaryBlock* summary_in(const SummarySlices::Slice& slice, KeyId key) {
    SummaryBlock*& summary = (*slice.states)[key];
    if (summary == nullptr) summary = pool_.make();
    return summary;
  }

  void release(Position watermark) {
    const auto flush = [this] {
      Batch batch{.positions = lasts_.data()};
      batch.set_tuples(parts_.data(), lasts_.size());
      out().send(batch);
      lasts_.clear();
    };
    slices_.close(watermark, [&](Position last, KeyId key, SummaryBlock* summary) {
      const auto blocks = pool_.take(summary);
      SummaryPart& part = parts_[lasts_.size()];
      part.key = key;
      part.state.assign(blocks.begin(), blocks.end());
      lasts_.push_back(last);
      if (lasts_.size() == kMostReleased) flush();
    });
    flush();
  }

 private:
  static constexpr std::size_t kMostReleased = 64;

  const std::shared_ptr<const Summariser> summariser_;
  SummaryPool pool_{*summariser_};
  SummarySlices slices_;
  std::vector<SummaryPart> parts_ = std::vector<SummaryPart>(kMostReleased);
  std::vector<Position> lasts_;
};

/// Does the work of a `SliceMerger`, and in the same order.
class SummaryMerger final : public SummaryKeeper {
 public:
  SummaryMerger(const Windows& windows, std::shared_ptr<const Summariser> summariser)
      : SummaryKeeper(windows, std::move(summariser)), of_second_(windows) {}

  void process(const Batch& batch) override {
    SummarySlices& side = batch.type == &second_input_type<SummaryPart> ? of_second_ : slices();
    const Position* last = batch.positions;
    // An input has only one part for a key and slice.
    for (const SummaryPart& part : batch.tuples_as<SummaryPart>()) {
      std::ranges::copy(part.state, summary_in(side.at(*last++), part.key));
    }
  }

  void on_watermark(Position time, Stamp stamp) override {
    of_second_.close(time, [this](Position last, KeyId key, SummaryBlock* summary) {
      SummaryBlock*& first = (*slices().at(last).states)[key];
      if (first == nullptr) {
        first = summary;
      } else {
        summariser().merge_parts(first, pool().take(summary).data());
      }
    });
    release(time);
    Node::on_watermark(time, stamp);
  }

 private:
  SummarySlices of_second_;
};

/// Does the work of a `TimeSlicer`, but first finds the summaries of many rows, and then passes
/// over those rows for each statistic.
class SummarySlicer final : public SummaryKeeper {
 public:
  SummarySlicer(const Windows& windows, std::shared_ptr<const Summariser> summariser)
      : SummaryKeeper(windows, std::move(summariser)) {}

  void process(const Batch& batch) override {
    if (of_key_.size() < batch.key_limit) of_key_.resize(batch.key_limit);
    for (std::size_t first = 0; first < batch.size; first += kRowsAtOnce) {
      const Batch part = batch.slice(first, std::min(kRowsAtOnce, batch.size - first));
      const auto rows = part.tuples_as<RowNumber>();
      const SummarySlices::Slice& slice = slices().at(part.positions[0]);
      if (holds(slice, {part.positions, part.size})) {
        find_in_one_slice(slice, part);
      } else {
        find_in_any_slice(part);
      }
      pool().add(std::span(summaries_).first(rows.size()), rows);
    }
  }

  void on_watermark(Position time, Stamp stamp) override {
    release(time);
    Node::on_watermark(time, stamp);
  }

  void finish() override {
    release(std::numeric_limits<Position>::max());
    Node::finish();
  }

 private:
  static constexpr std::size_t kRowsAtOnce = RowRun::kLongest;

  [[nodiscard]] bool holds(const SummarySlices::Slice& slice,
                           std::span<const Position> times) const {
    const auto start = static_cast<std::uint64_t>(slice.start);
    const auto last = static_cast<std::uint64_t>(slice.end - 1);
    std::uint64_t distances = 0;  // a negative one sets the top bit
    for (const Position time : summariser().in_order() ? times.last(1) : times) {
      const auto at = static_cast<std::uint64_t>(time);
      distances |= (at - start) | (last - at);
    }
    return distances >> 63 == 0;
  }

  void find_in_one_slice(const SummarySlices::Slice& slice, const Batch& batch) {
    if (std::exchange(end_of_known_, slice.end) != slice.end) {
      for (const KeyId key : known_keys_) of_key_[key] = nullptr;
      known_keys_.clear();
    }
    const std::size_t count = batch.size;
    const KeyId* const keys = batch.keys;
    if (keys == nullptr) {
      SummaryBlock* const summary = summary_in(slice, 0);
      std::fill_n(summaries_.begin(), count, summary);
      Summariser::rows_in(summary) += batch.size;
      return;
    }
    SummaryBlock* const* const of_key = of_key_.data();
    // The event clock reads the times first, a whole batch ahead.
    loop_and_prefetch<4 * kRowsAtOnce>(count, batch.positions, [&](std::size_t row) {
      SummaryBlock* summary = of_key[keys[row]];
      if (summary == nullptr) [[unlikely]] {
        summary = learn(slice, keys[row]);
      }
      summaries_[row] = summary;
      ++Summariser::rows_in(summary);
    });
  }

  [[gnu::noinline]] SummaryBlock* learn(const SummarySlices::Slice& slice, KeyId key) {
    known_keys_.push_back(key);
    return of_key_[key] = summary_in(slice, key);
  }

  void find_in_any_slice(const Batch& batch) {
    for (std::size_t row = 0; row < batch.size; ++row) {
      summaries_[row] = summary_in(slices().at(batch.positions[row]), batch.key_at(row));
    }
    // In a short loop, the cache misses of a shuffled table overlap.
    for (SummaryBlock* summary : std::span(summaries_).first(batch.size)) {
      ++Summariser::rows_in(summary);
    }
  }

  std::array<SummaryBlock*, kRowsAtOnce> summaries_{};
  // Those summaries of one slice that were needed lately. No row comes for one that has closed.
  Position end_of_known_ = kBeforeAll;
  std::vector<KeyId> known_keys_;
  std::vector<SummaryBlock*> of_key_;
};

/// Then the states of the slices need no merging.
bool slices_are_windows(const WindowTask& task) {
  const Windows& windows = task.windows;
  return windows.length() == windows.slide() && windows.slide() == windows.of_any_key().slide() &&
         !task.within && task.key_replicas == 1;
}

}  // namespace

WindowFunction sliced_summaries(const std::shared_ptr<const Summariser>& summariser) {
  using State = Summaries::State;
  const Summaries aggregate{summariser};
  Slicing slicing;
  slicing.slicer = [summariser](const Windows& windows, const ClockTask& /*clock*/) -> NodePtr {
    return std::make_unique<SummarySlicer>(windows, summariser);
  };
  slicing.merger = [summariser](const Windows& windows) -> NodePtr {
    return std::make_unique<SummaryMerger>(windows, summariser);
  };
  slicing.second_input = &second_input_type<SummaryPart>;
  slicing.unpacker = [](Deliveries* /*dictionary*/) -> NodePtr {
    return std::make_unique<IdUnpacker<State>>();
  };
  const auto merging = [aggregate](const WindowTask& task) {
    return make_merging_operator(task, aggregate);
  };
  const auto first = [slicing, merging](const WindowTask& task) {
    return combine(combine(slicing.slicer(task.windows, {}), slicing.unpacker(nullptr)),
                   slices_are_windows(task) ? nullptr : merging(task));
  };
  const auto finish = [summariser](const State& state) { return summariser->finish(state); };
  WindowFunction function;
  function.single = finished_by<State>(first, finish);
  function.first = first;
  function.second = finished_by<State>(merging, finish);
  function.by_ids = slicing;
  return function;
}

}  // namespace headrace::detail
