#include "headrace/graph/draft.hpp"

#include <utility>

#include "headrace/graph/node.hpp"
#include "ownership.hpp"

namespace headrace::detail {
namespace {

Allocator& allocator_for(const Link* link, ThreadContext& thread) {
  return link != nullptr ? link->allocator : thread.allocator;
}

}  // namespace

Draft::~Draft() {
  if (wrapped_ != nullptr) wrapped_->release(allocator_for(out_.lanes_[lane_].link, *out_.thread_));
}

Draft::Columns Draft::begin(const Batch& batch, std::size_t rows) {
  ThreadContext& thread = *out_.thread_;
  const Link* link = out_.lanes_[lane_].link;
  Contents contents = Contents::of(batch, rows);
  contents.is_draft = true;
  if (link != nullptr && thread.ownership == Ownership::shared_ptr) {
    shared_ = share(contents, link->allocator);
  } else {
    wrapped_ = Message::wrap(contents, 1, allocator_for(link, thread));
  }
  const Batch blank = (shared_ ? shared_.get() : wrapped_)->rows();
  return {const_cast<KeyId*>(blank.keys), const_cast<Position*>(blank.positions),
          const_cast<void*>(blank.tuples)};
}

void Draft::send(std::size_t rows) {
  ThreadContext& thread = *out_.thread_;
  Link* link = out_.lanes_[lane_].link;
  (shared_ ? shared_.get() : wrapped_)->keep_first(rows);
  ++(link != nullptr ? thread.sent_messages : thread.local_messages);
  if (link == nullptr) {
    const OwnedMessage message(std::exchange(wrapped_, nullptr), {&thread.allocator});
    out_.send(message->rows(), lane_);
  } else if (shared_ ? push_shared(*link, std::move(shared_), thread)
                     : push_wrapped(*link, wrapped_, thread)) {
    wrapped_ = nullptr;
  } else {
    throw Cancelled{};
  }
}

}  // namespace headrace::detail
