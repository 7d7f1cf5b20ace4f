#include "link.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "headrace/channel/queues.hpp"
#include "ownership.hpp"

namespace headrace::detail {
namespace {

/// Stands before a `WordChannel`, so that sends to the other kinds need not ask for that one.
class WordSender final : public Node {
 public:
  explicit WordSender(WordChannel& channel) : channel_(channel) {}

  Output& run_on(ThreadContext& thread) override {
    thread_ = &thread;
    return Node::run_on(thread);
  }

  void process(const Batch& batch) override {
    const auto rows = batch.tuples_as<Queue::Item>();
    if (batch.stamps == nullptr) return send(rows, batch.stamp);
    for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
      const Stamp stamp = batch.stamps[first];
      while (!stamp && end < rows.size() && !batch.stamps[end]) ++end;
      send(rows.subspan(first, end - first), stamp);
    }
  }

 private:
  void send(std::span<const Queue::Item> rows, Stamp stamp) {
    if (stamp) channel_.stamp_next(rows.size(), stamp);
    while (!rows.empty()) {
      const std::size_t sent = channel_.try_send_run(rows, thread_->batch > 1);
      if (sent == 0 && !wait_for_slot(channel_, *thread_)) throw Cancelled{};
      rows = rows.subspan(sent);
    }
  }

  WordChannel& channel_;
  ThreadContext* thread_ = nullptr;
};

/// A loop in a graph counts on all of `capacity`, and a queue may round down by up to a half.
std::unique_ptr<Queue> queue_of_messages(const RunOptions& options) {
  std::unique_ptr<Queue> queue = make_queue(options.queue, options.capacity, options.part_keys);
  if (queue->capacity >= options.capacity) return queue;
  return make_queue(options.queue, 2 * options.capacity, options.part_keys);
}

}  // namespace

Link::Link(const RunOptions& options, bool sends_words, Allocator& allocator, Doorbell& item_bell,
           std::unique_ptr<Doorbell> senders_bell)
    : allocator(allocator), room_bell(std::move(senders_bell)) {
  const bool is_shared = options.ownership_scheme() == Ownership::shared_ptr;
  const auto build = [&]<class AnyChannel>(std::unique_ptr<AnyChannel>& channel,
                                           std::size_t capacity, auto&&... rest) {
    channel = std::make_unique<AnyChannel>(capacity, item_bell, *room_bell,
                                           std::forward<decltype(rest)>(rest)...);
  };
  if (options.has_queue() && sends_words && !is_shared) {
    const std::size_t rows = options.capacity * options.batch;
    std::unique_ptr<Queue> queue = make_queue(options.queue, rows, options.part_keys);
    const std::size_t capacity = std::min(rows, queue->capacity);
    build(words, capacity, std::move(queue), allocator);
    word_sender = std::make_unique<WordSender>(*words);
  } else if (options.has_queue() && is_shared) {
    build(queued_shared, options.capacity, queue_of_messages(options));
  } else if (options.has_queue()) {
    build(queued_pointers, options.capacity, queue_of_messages(options));
  } else if (is_shared) {
    build(shared, options.capacity);
  } else if (options.allocator_part().has("in_channel") && options.batch == 1) {
    build(slots, options.capacity, allocator);
  } else {
    build(pointers, options.capacity);
  }
}

Link::~Link() {
  // The other kinds do that themselves.
  Message* message = nullptr;
  while (pointers && pointers->try_receive(message)) message->release(allocator);
  while (queued_pointers && queued_pointers->try_receive(message)) message->release(allocator);
}

void Link::end(ThreadContext& thread) {
  if (mailbox == nullptr) return close();
  if (has_ended_) return;
  if (!can_post(thread)) throw Cancelled{};
  post({});
  has_ended_ = true;
}

void Link::close() noexcept {
  if (mailbox != nullptr) {
    mailbox->wake();
    outbox_->wake();
  }
  const auto close_any = [](auto&... channels) { ((channels ? channels->close() : void()), ...); };
  close_any(pointers, shared, slots, queued_pointers, queued_shared, words);
}

bool Link::send(Message* message, ThreadContext& thread) {
  if (queued_pointers) return push(*queued_pointers, message, thread);
  if (mailbox != nullptr) {
    if (!can_post(thread)) return false;
    post({.wrapped = OwnedMessage(message, {&allocator})});
    return true;
  }
  if (words->is_closed()) return false;
  words->replace_next(message);
  // The channel owns the message now, even if it is closed before this stand-in is sent.
  push(*words, Queue::Item{1}, thread);
  return true;
}

bool Link::send(SharedMessage message, ThreadContext& thread) {
  if (queued_shared) return push(*queued_shared, std::move(message), thread);
  if (!can_post(thread)) return false;
  post({.shared = std::move(message)});
  return true;
}

bool Link::can_post(ThreadContext& thread) {
  if (has_ended_ || thread.cancelled.is_set()) return false;
  return outbox_->has_room() || wait_for_slot(*outbox_, thread);
}

void Link::post(Letter letter) noexcept {
  letter.sender = sender_;
  mailbox->post(outbox_->enclose(std::move(letter)), tally_);
}

}  // namespace headrace::detail
