#pragma once

// Each query's answer by its definition, for events that are in order and have no negative time.

#include <headrace/application.hpp>
#include <span>

#include "nexmark/results.hpp"

namespace headrace::nexmark {

void naive_q1(std::span<const Event> events, Expected<BidInEuros>& out);
void naive_q2(std::span<const Event> events, Expected<WatchedBid>& out);
void naive_q3(std::span<const Event> events, Expected<LocalAuction>& out);
void naive_q5(std::span<const Event> events, Expected<HotAuction>& out);
void naive_q7(std::span<const Event> events, Expected<HighestBid>& out);
void naive_q8(std::span<const Event> events, Expected<NewSeller>& out);
void naive_q11(std::span<const Event> events, Expected<BidderSession>& out);

}  // namespace headrace::nexmark
