#include "mailbox.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {
namespace {

/// A watermark, or a batch that was scattered twice, is small and should not take the room of a
/// full message. This bounds the number of envelopes all the same.
constexpr std::size_t kMostLettersInRoomOfOne = 16;

void ring_as_stranger(Doorbell& bell) noexcept {
  Doorbell::Tally tally = 0;
  bell.ring(tally);
}

}  // namespace

Outbox::Outbox(std::size_t messages, std::size_t batch, std::unique_ptr<Doorbell> room_bell,
               const Event& cancelled)
    : room_bell_(std::move(room_bell)),
      cancelled_(cancelled),
      room_(messages * batch),
      least_weight_((batch - 1) / kMostLettersInRoomOfOne + 1),
      step_(room_bell_->wakes_for_each_slot() ? 1 : (room_ + 1) / 2),
      envelopes_((room_ / least_weight_ + 1) * sizeof(Envelope)) {}

Outbox::~Outbox() { std::destroy_n(static_cast<Envelope*>(envelopes_.data()), envelopes_made_); }

bool Outbox::has_room() noexcept {
  if (sent_ - known_returned_ < room_) return true;
  // Pairs with the addition in open(): the envelopes of all that it counts are in `opened_`.
  known_returned_ = returned_.load(std::memory_order_acquire);
  return sent_ - known_returned_ < room_;
}

bool Outbox::wait_for_room() {
  const auto can_go_on = [this] {
    // Whole steps only, since those are what a receiver rings for.
    known_returned_ = returned_.load(std::memory_order_acquire) / step_ * step_;
    return sent_ - known_returned_ < room_ || cancelled_.is_set();
  };
  room_bell_->wait(Condition(can_go_on));
  return !cancelled_.is_set();
}

Envelope& Outbox::enclose(Letter letter) noexcept {
  if (spare_ == nullptr) spare_ = opened_.take_all();
  if (spare_ == nullptr) {
    spare_ = new (static_cast<Envelope*>(envelopes_.data()) + envelopes_made_++) Envelope{this};
  }
  Envelope& envelope = *std::exchange(spare_, spare_->next);
  if (spare_ != nullptr) prefetch_for_writing(spare_);
  const Message* message = letter.message();
  envelope.weight = std::max(least_weight_, message != nullptr ? message->size() : 0);
  envelope.letter = std::move(letter);
  sent_ += envelope.weight;
  return envelope;
}

Letter Outbox::open(Envelope& envelope) noexcept {
  Letter letter = std::move(envelope.letter);
  const std::size_t weight = envelope.weight;
  opened_.push(envelope);
  if (returned_.fetch_add(weight, std::memory_order_release) % step_ + weight >= step_) wake();
  return letter;
}

void Outbox::wake() noexcept { ring_as_stranger(*room_bell_); }

Envelope* Mailbox::take_all() noexcept {
  Envelope* earliest = nullptr;
  for (Envelope* envelope = posted_.take_all(); envelope != nullptr;) {
    Envelope* const earlier = std::exchange(envelope->next, earliest);
    earliest = std::exchange(envelope, earlier);
  }
  return earliest;
}

void Mailbox::wake() noexcept { ring_as_stranger(item_bell_); }

}  // namespace headrace::detail
