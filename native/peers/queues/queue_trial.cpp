// A library's queue between the source and the sink of a trial. The engine starts and pins the two
// threads, and its own channel between them carries nothing but the barrier after each round.

#include "queues/queue_trial.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <vector>

#include "../../src/graph/thread_context.hpp"
#include "headrace/channel/gathering.hpp"
#include "headrace/channel/ring.hpp"
#include "headrace/platform/arguments.hpp"
#include "queues/token_queue.hpp"

namespace headrace::detail {
namespace {

/// The stamp of `count` tokens. It travels beside the queue, ahead of them.
struct StampNote {
  std::uint64_t first;
  std::uint64_t count;
  Stamp stamp;
};

/// What the two threads share.
struct SharedState {
  static constexpr std::size_t kFewestNotes = 8192;

  SharedState(std::unique_ptr<TokenQueue> queue, std::size_t batch)
      : queue(std::move(queue)), notes(std::max(2 * batch, kFewestNotes)) {}

  const std::unique_ptr<TokenQueue> queue;
  Ring<StampNote> notes;
  alignas(kFalseSharingRange) std::atomic<std::uint64_t> ended_rounds{0};
  Receipt receipt;
};

/// Polls as `wait=spin` does, and puts its waits on its thread's account as a channel would.
class PollingNode : public Node {
 public:
  Output& run_on(ThreadContext& thread) override {
    thread_ = &thread;
    spinner_ = make_doorbell("spin", {.oversubscribed = thread.oversubscribed});
    return Node::run_on(thread);
  }

 protected:
  [[nodiscard]] ThreadContext& thread() const noexcept { return *thread_; }

  template <class Test>
  Nanos poll_until(WaitAccount& account, Test test) {
    const auto is_over = [&] { return test() || thread_->cancelled.is_set(); };
    const Nanos waited = account.time([&] { spinner_->wait(Condition(is_over)); });
    out().throw_if_cancelled();
    return waited;
  }

 private:
  ThreadContext* thread_ = nullptr;
  std::unique_ptr<Doorbell> spinner_;
};

class Pusher final : public PollingNode {
 public:
  Pusher(SharedState& shared, std::size_t batch) : shared_(shared), is_single_(batch == 1) {}

  void process(const Batch& batch) override {
    if (rounds_ == 0) throw std::logic_error("the popper starts only after a first, empty round");
    if (batch.stamps != nullptr) {
      for (std::size_t row = 0; row < batch.size; ++row) note({sent_ + row, 1, batch.stamps[row]});
    } else if (batch.stamp) {
      note({sent_, batch.size, batch.stamp});
    }
    sent_ += batch.size;
    TokenQueue& queue = *shared_.queue;
    for (auto tokens = batch.tuples_as<SmallToken>();;) {
      const std::size_t pushed =
          is_single_ ? queue.push_singly(tokens) : queue.push_together(tokens);
      tokens = tokens.subspan(pushed);
      if (tokens.empty()) return;
      if (pushed != 0) continue;
      // As in the engine, which saves most fights for a cache line.
      poll_until(thread().waits.blocked, [&] { return 2 * queue.room() >= queue.capacity; });
    }
  }

  void on_barrier() override {
    out().barrier();
    // Pairs with the load in Popper: whoever sees a round end sees all its tokens.
    shared_.ended_rounds.store(++rounds_, std::memory_order_release);
  }

 private:
  void note(const StampNote& note) {
    Ring<StampNote>& notes = shared_.notes;
    if (!notes.has_room(1)) poll_until(thread().waits.blocked, [&] { return notes.has_room(1); });
    notes.push(note);
  }

  SharedState& shared_;
  const bool is_single_;
  std::uint64_t sent_ = 0;
  std::uint64_t rounds_ = 0;
};

/// Adds the tokens to the receipt as they leave the queue. The sink is told only their number and
/// their stamps, so that they need not be copied.
class Popper final : public PollingNode {
 public:
  explicit Popper(SharedState& shared) : shared_(shared), gathering_(shared.queue->capacity) {}

  /// The barrier that ends one round starts the wait for the next.
  void on_barrier() override {
    out().barrier();
    ++rounds_;
    TokenQueue& queue = *shared_.queue;
    const auto has_ended = [this] {
      return shared_.ended_rounds.load(std::memory_order_acquire) > rounds_;
    };
    for (;;) {
      // The engine's receiver pauses too, which makes a queue two or three times as fast.
      if (gathering_.is_worthwhile() && !thread().oversubscribed) {
        thread().waits.idle.time([this] { gathering_.pause(); });
      }
      // Read first: only a queue that is empty after the round's end has no more of it.
      const bool ended = has_ended();
      const std::size_t popped = queue.pop_all(shared_.receipt);
      gathering_.fit_to(popped);
      if (popped != 0) {
        gathering_.note_items(popped);
        tell_sink();
      } else if (ended) {
        return;
      } else {
        gathering_.note_wait(
            poll_until(thread().waits.idle, [&] { return queue.size() != 0 || has_ended(); }));
      }
    }
  }

 private:
  void tell_sink() {
    // atomic_queue orders nothing after a pop, and the notes were published before their tokens.
    std::atomic_thread_fence(std::memory_order_acquire);
    Ring<StampNote>& notes = shared_.notes;
    std::uint64_t arrived = shared_.receipt.tokens;
    std::uint64_t stamped = 0;
    while (notes.has_item()) {
      const StampNote note = notes.front(1).front();
      if (note.first + note.count > arrived) {
        arrived = std::min(arrived, note.first);
        break;
      }
      notes.drop(1);
      stamped += note.count;
      if (note.count == 1) {
        stamps_.push_back(note.stamp);
      } else {
        out().send({.size = static_cast<std::uint32_t>(note.count), .stamp = note.stamp});
      }
    }
    if (stamped != 0) notes.give_room(true);
    out().send({.stamps = stamps_.data(), .size = static_cast<std::uint32_t>(stamps_.size())});
    stamps_.clear();
    out().send({.size = static_cast<std::uint32_t>(arrived - told_ - stamped)});
    told_ = arrived;
  }

  SharedState& shared_;
  Gathering gathering_;
  std::uint64_t rounds_ = 0;
  std::uint64_t told_ = 0;
  std::vector<Stamp> stamps_;
};

/// In tokens: as many as the engine's channel holds.
std::size_t capacity_of(const Settings& settings) {
  const RunOptions options = settings.run();
  const std::size_t tokens = options.capacity * options.batch;
  if (tokens > TokenQueue::kLargestCapacity) {
    throw Unsupported("capacity times batch is " + std::to_string(tokens) +
                      " tokens, and a library's queue can be given " +
                      std::to_string(TokenQueue::kLargestCapacity) + " at most; lower either");
  }
  return tokens;
}

/// `shared` is used only when the graph runs.
StreamGraph graph_of(const Settings& settings, SharedState* shared) {
  StreamGraph graph(settings);
  const std::size_t batch = settings.run().batch;
  const NodeId source = graph.add_source(batch);
  const NodeId pusher =
      graph.add("push", [shared, batch] { return std::make_unique<Pusher>(*shared, batch); });
  const NodeId popper = graph.add("pop", [shared] { return std::make_unique<Popper>(*shared); });
  const NodeId sink = graph.add_sink("sink", [](const Batch& /*arrivals*/) {});
  graph.plan.pipeline({Block::of(source), Block::of(pusher), Block::of(popper), Block::of(sink)});
  graph.plan.fuse_into_senders(pusher);
  graph.plan.fuse_into_senders(sink);
  return graph;
}

std::string library_of(const Settings& settings) {
  return settings.get<std::string>("channel.queue", "native");
}

Plan plan_trial(const Settings& settings) {
  const StreamGraph graph = graph_of(settings, nullptr);
  capacity_of(settings);
  return graph.plan;
}

Report run_trial(const Settings& settings, const Columns& /*columns*/) {
  plan_trial(settings);
  SharedState shared(make_token_queue(library_of(settings), capacity_of(settings)),
                     settings.run().batch);
  return run_on_small_tokens(graph_of(settings, &shared), shared.receipt, settings);
}

}  // namespace

std::optional<Workload> channel_on_library(const Settings& settings) {
  if (library_of(settings) == "native") return std::nullopt;
  return Workload{plan_trial, run_trial};
}

}  // namespace headrace::detail
