#include "headrace/graph/runner.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "confluence.hpp"
#include "headrace/graph/work_ledger.hpp"
#include "headrace/platform/arguments.hpp"
#include "headrace/platform/topology.hpp"
#include "inlet.hpp"
#include "link.hpp"
#include "manager.hpp"
#include "parking.hpp"
#include "thread_context.hpp"

namespace headrace::detail {
namespace {

/// With fewer, rings are as fast, and their number is a small multiple of that of the threads.
constexpr std::size_t kFewestSendersToMailbox = 8;

/// Senders take turns at a mailbox's cache line, which only a batch of rows repays.
constexpr std::size_t kSmallestBatchToMailbox = 64;

/// In messages. An emitter sends one to every receiver at once, and with less it often has to wait.
constexpr std::size_t kLeastRoomInMailbox = 4;

}  // namespace

class Runner::Threads {
 public:
  Threads(Plan plan, NodeFactory make_node, const RunOptions& options)
      : plan_(std::move(plan)),
        make_node_(std::move(make_node)),
        options_(options),
        own_allocators_(options.part_keys),
        allocators_(options.allocators != nullptr ? *options.allocators : own_allocators_),
        cpus_(options.cpus_in_pinning_order()),
        is_watched_(WorkLedger::offer([this] { return load(); })) {
    const auto groups = plan_.threads();
    oversubscribed_ = groups.size() > usable_cores(cpus_.size());
    WaitSettings waiting{.oversubscribed = oversubscribed_};
    // With more threads than CPUs, pinning could tie two busy threads to one CPU while another
    // idles, so the scheduler places them.
    const bool pinned = options.pin != "none" && groups.size() <= cpus_.size();
    for (const std::vector<NodeId>& nodes : groups) {
      for (const NodeId node : nodes) thread_of_[node] = threads_.size();
      reports_.push_back({.name = plan_.name_of(nodes),
                          .is_source = plan_[nodes.front()].inputs.empty(),
                          .pinned_cpu = pinned ? cpus_[threads_.size()] : -1,
                          .totals = {}});
      Thread& thread = threads_.emplace_back();
      thread.nodes = nodes;
      thread.allocator = &allocators_.for_one_thread(options.allocator);
      thread.item_bell = make_wait_policy(options.wait, waiting, options.part_keys);
    }
    waiting.awaits_room = true;
    for (Thread& thread : threads_) {
      if (suits_mailbox(thread.nodes.front())) thread.mailbox.emplace(*thread.item_bell);
    }
    for (Thread& sender : threads_) {
      if (const std::size_t room = room_in_mailboxes(sender)) {
        sender.outbox.emplace(room, options.batch,
                              make_wait_policy(options.wait, waiting, options.part_keys),
                              cancelled_);
      }
      for (const auto& [from, to] : outputs_of(sender)) connect(sender, from, to, waiting);
    }
  }

  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  ~Threads() {
    cancel();
    join_all();
  }

  void start() {
    if (options_.wait_part().has("managed") && !links_.empty() &&
        options_.obstacle_to_manager(threads_.size()).empty()) {
      manager_.emplace(managed_graph(), options_, cpus_);
      if (!options_.manager.held) manager_->release();
    }
    running_ = threads_.size();
    // Receivers first, so that no source's tuples wait for a thread to be made.
    for (std::size_t index = threads_.size(); index-- > 0;) {
      try {
        threads_[index].handle = std::thread([this, index] { run(index); });
      } catch (const std::system_error& error) {
        throw std::system_error(error.code(), "cannot start " + std::to_string(threads_.size()) +
                                                  " threads; use fewer workers");
      }
    }
  }

  void cancel() noexcept {
    // Set first, so that no receiver takes these closes for the end of its stream.
    cancelled_.set();
    for (auto& [ends, link] : links_) link.close();
    parking_.wake_all();
  }

  [[nodiscard]] Parking& parking() noexcept { return parking_; }

  [[nodiscard]] const Event& ended() const noexcept { return ended_; }

  [[nodiscard]] std::vector<ThreadReport> reports() {
    std::vector<ThreadReport> reports = reports_;
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      const std::scoped_lock lock(threads_[index].totals_mutex);
      reports[index].totals = threads_[index].totals;
    }
    return reports;
  }

  [[nodiscard]] std::size_t nonblocking_channels() const noexcept {
    std::size_t channels = 0;
    for (const Thread& thread : threads_) {
      if (thread.item_bell->is_polling()) channels += thread.mailbox ? 1 : thread.inputs.size();
    }
    return channels;
  }

  void release_manager() noexcept {
    if (manager_) manager_->release();
  }

  [[nodiscard]] std::vector<ManagerEvent> manager_events() const {
    return manager_ ? manager_->events() : std::vector<ManagerEvent>();
  }

  std::vector<ThreadReport> join() {
    join_all();
    if (failure_) std::rethrow_exception(failure_);
    return reports();
  }

 private:
  struct Thread {
    WaitAccounts waits;
    std::vector<NodeId> nodes;
    Allocator* allocator = nullptr;
    Allocator* external_allocator = nullptr;
    std::unique_ptr<Doorbell> item_bell;
    std::vector<Link*> inputs;
    std::set<const WaitAccounts*> senders;
    std::thread handle;
    std::mutex totals_mutex;
    ThreadTotals totals;
    ThreadContext::Work work;  // under that mutex too, as is the next
    std::thread::id id;
    std::optional<Mailbox> mailbox;
    std::optional<Outbox> outbox;
  };

  [[nodiscard]] GraphLoad load() {
    GraphLoad load;
    for (Thread& thread : threads_) {
      const std::scoped_lock lock(thread.totals_mutex);
      load.threads.push_back(
          {.thread = thread.id, .work = thread.work.own, .sent = {}, .received = {}});
      load.under_lock = std::max(load.under_lock, thread.work.under_lock);
    }
    for (const auto& [ends, link] : links_) {
      const bool has_slots = link.slots || link.words;
      const Crossings crossed{has_slots ? 0 : link.traffic.messages.load(), link.traffic.bytes};
      load.threads[thread_of_.at(ends.first)].sent.add(crossed);
      load.threads[thread_of_.at(ends.second)].received.add(crossed);
    }
    return load;
  }

  /// Where many threads each send to several, a ring for each pair would be their product. Rings
  /// stay where they are what is studied: a queue, or a manager's mode for each.
  [[nodiscard]] bool suits_mailbox(NodeId receiver) const {
    const std::vector<NodeId>& senders = plan_[receiver].inputs;
    const auto scatters = [this](NodeId sender) { return plan_[sender].outputs.size() > 1; };
    return senders.size() >= kFewestSendersToMailbox && std::ranges::any_of(senders, scatters) &&
           options_.batch >= kSmallestBatchToMailbox && !options_.has_queue() &&
           !options_.wait_part().has("managed");
  }

  /// The edges that leave a thread.
  [[nodiscard]] std::vector<std::pair<NodeId, NodeId>> outputs_of(const Thread& thread) const {
    std::vector<std::pair<NodeId, NodeId>> outputs;
    for (const NodeId node : thread.nodes) {
      for (const Plan::Edge edge : plan_[node].outputs) {
        if (!edge.fused) outputs.emplace_back(node, edge.to);
      }
    }
    return outputs;
  }

  /// In messages: its share of each mailbox's `capacity`, and no less than one ring would give it.
  [[nodiscard]] std::size_t room_in_mailboxes(const Thread& sender) const {
    const std::size_t capacity = options_.capacity;
    std::size_t room = 0;
    for (const auto& [from, to] : outputs_of(sender)) {
      if (!threads_[thread_of_.at(to)].mailbox) continue;
      room += std::max(capacity / plan_[to].inputs.size(), std::min(capacity, kLeastRoomInMailbox));
    }
    return room != 0 ? std::max(room, capacity) : 0;
  }

  void connect(Thread& sender, NodeId from, NodeId to, const WaitSettings& waiting) {
    Thread& receiver = threads_[thread_of_.at(to)];
    const bool external = plan_[from].external || plan_[to].external;
    require_remote_free(external ? options_.external_allocator_part() : options_.allocator_part(),
                        "a message is freed by its receiver");
    Allocator& allocator = external ? external_allocator(sender) : *sender.allocator;
    const auto link =
        receiver.mailbox
            ? links_.try_emplace({from, to}, allocator, *sender.outbox, *receiver.mailbox,
                                 static_cast<std::uint32_t>(receiver.inputs.size()))
            : links_.try_emplace({from, to}, options_, plan_[from].sends_words, allocator,
                                 *receiver.item_bell,
                                 make_wait_policy(options_.wait, waiting, options_.part_keys));
    receiver.inputs.push_back(&link.first->second);
    receiver.senders.insert(&sender.waits);
  }

  /// Its senders, and the sources: only their idle time shows that the input is not waiting. In a
  /// loop, every thread is idle while it waits for the others.
  [[nodiscard]] std::set<const WaitAccounts*> upstream_of(const Thread& thread) const {
    std::set<const WaitAccounts*> upstream = thread.senders;
    for (const Thread& other : threads_) {
      if (!plan_[other.nodes.front()].inputs.empty()) continue;
      if (!other.inputs.empty()) return {};
      upstream.insert(&other.waits);
    }
    return upstream;
  }

  ManagedGraph managed_graph() {
    ManagedGraph graph;
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      graph.nodes.push_back({reports_[index].name, reports_[index].is_source,
                             &threads_[index].waits, threads_[index].item_bell.get()});
    }
    for (auto& [ends, link] : links_) {
      graph.ends.push_back({thread_of_.at(ends.first), thread_of_.at(ends.second)});
      graph.links.push_back(&link);
    }
    return graph;
  }

  Allocator& external_allocator(Thread& sender) {
    if (options_.external_resource != nullptr) return *options_.external_resource;
    if (options_.external_allocator.empty()) return *sender.allocator;
    if (sender.external_allocator == nullptr) {
      sender.external_allocator = &allocators_.for_one_thread(options_.external_allocator);
    }
    return *sender.external_allocator;
  }

  void run(std::size_t index) noexcept {
    try {
      const int cpu = reports_[index].pinned_cpu;
      confine_this_thread(cpu >= 0 ? std::vector{cpu} : cpus_);
      run_nodes(threads_[index]);
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): its cause is reported instead
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      cancel();
    }
    if (running_.fetch_sub(1) == 1) ended_.set();
  }

  void run_nodes(Thread& thread) {
    ThreadContext context(*thread.allocator, cancelled_, parking_, thread.waits,
                          SlackGauge(upstream_of(thread)), options_, oversubscribed_, is_watched_,
                          [&](const ThreadTotals& latest, const ThreadContext::Work& work) {
                            const std::scoped_lock lock(thread.totals_mutex);
                            thread.totals = latest;
                            thread.work = work;
                            thread.id = std::this_thread::get_id();
                          });
    std::map<NodeId, NodePtr> nodes;
    for (const NodeId node : thread.nodes) nodes[node] = make_node_(plan_[node].recipe);
    std::map<NodeId, Confluence> confluences;
    for (const NodeId node : thread.nodes) {
      Output& output = nodes[node]->run_on(context);
      for (const Plan::Edge edge : plan_[node].outputs) {
        if (const std::size_t senders = plan_[edge.to].inputs.size(); edge.fused && senders > 1) {
          output.add_lane(
              confluences.try_emplace(edge.to, *nodes[edge.to], senders).first->second.add_port());
        } else if (edge.fused) {
          output.add_lane(*nodes[edge.to]);
        } else {
          output.add_lane(links_.at({node, edge.to}));
        }
      }
    }
    Node& first = *nodes[thread.nodes.front()];
    const auto fed = std::ranges::find_if(
        thread.nodes, [this](NodeId node) { return plan_[node].host.has_value(); });
    const auto inlet = Inlet::make(fed != thread.nodes.end() ? *nodes[*fed] : first, thread.inputs,
                                   *thread.item_bell, context);
    if (plan_[thread.nodes.front()].inputs.empty()) {
      context.feedback = inlet.get();
      first.generate();
    } else {
      while (inlet->serve_some()) {
      }
    }
    first.finish();
    context.publish_totals();
    // Or those who watch it would take a thread that has ended for one that never rests.
    thread.waits.idle.wait_for_ever();
    thread.waits.paused.wait_for_ever();
  }

  void join_all() {
    for (Thread& thread : threads_) {
      if (thread.handle.joinable()) thread.handle.join();
    }
  }

  alignas(kFalseSharingRange) Event cancelled_;
  Plan plan_;
  NodeFactory make_node_;
  const RunOptions options_;
  Allocators own_allocators_;
  Allocators& allocators_;
  std::vector<int> cpus_;
  const bool is_watched_;
  bool oversubscribed_ = false;
  std::deque<Thread> threads_;
  std::map<NodeId, std::size_t> thread_of_;
  std::vector<ThreadReport> reports_;  // but for their totals
  std::map<std::pair<NodeId, NodeId>, Link> links_;
  std::atomic<std::size_t> running_{0};
  Event ended_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  Parking parking_{cancelled_};
  std::optional<Manager> manager_;  // last, so that it stops before what it reads is gone
};

Runner::Runner(Plan plan, NodeFactory make_node, const RunOptions& options) {
  options.check();
  if (options.uses_static() && options.allocators == nullptr) {
    throw Unsupported(
        "the static allocator must be sized beforehand; give a StaticResource as the external "
        "allocator");
  }
  threads_ = std::make_unique<Threads>(std::move(plan), std::move(make_node), options);
  threads_->start();
}

Runner::~Runner() = default;

bool Runner::wait_until(Nanos deadline) const noexcept {
  return threads_->ended().wait_until(deadline);
}

std::vector<ThreadReport> Runner::reports() const { return threads_->reports(); }

void Runner::park_at_barriers() noexcept { threads_->parking().open(); }

void Runner::resume(std::function<void()> start) { threads_->parking().resume(std::move(start)); }

std::size_t Runner::nonblocking_channels() const noexcept {
  return threads_->nonblocking_channels();
}

void Runner::release_manager() noexcept { threads_->release_manager(); }

std::vector<ManagerEvent> Runner::manager_events() const { return threads_->manager_events(); }

void Runner::cancel() noexcept { threads_->cancel(); }

std::vector<ThreadReport> Runner::join() { return threads_->join(); }

}  // namespace headrace::detail
