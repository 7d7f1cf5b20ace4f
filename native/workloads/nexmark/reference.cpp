#include "nexmark/reference.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

namespace headrace::nexmark {
namespace {

Nanos start_of_window_with(const Event& event) { return event.time / kWindow * kWindow; }

}  // namespace

void naive_q1(std::span<const Event> events, Expected<BidInEuros>& out) {
  for (const Event& bid : events) {
    if (!bid.is_bid()) continue;
    out.add({bid.auction, bid.person, static_cast<double>(bid.price) * kEurosPerDollar, bid.time});
  }
}

void naive_q2(std::span<const Event> events, Expected<WatchedBid>& out) {
  for (const Event& bid : events) {
    if (bid.is_bid() && bid.auction % kWatchedMultiple == 0) out.add({bid.auction, bid.price});
  }
}

void naive_q3(std::span<const Event> events, Expected<LocalAuction>& out) {
  const std::set<std::string_view> states{"OR", "ID", "CA"};
  std::map<Id, const Event*> persons;
  for (const Event& person : events) {
    if (person.is_person()) persons[person.person] = &person;
  }
  for (const Event& auction : events) {
    if (!auction.is_auction() || !persons.contains(auction.person)) continue;
    const Event& seller = *persons[auction.person];
    if (auction.category != kLocalCategory || !states.contains(seller.state.view())) continue;
    out.add({std::string(seller.name.view()), std::string(seller.city.view()),
             std::string(seller.state.view()), auction.auction});
  }
}

void naive_q5(std::span<const Event> events, Expected<HotAuction>& out) {
  std::map<Nanos, std::unordered_map<Id, std::int64_t>> windows;
  for (const Event& bid : events) {
    if (!bid.is_bid()) continue;
    const Nanos latest = bid.time / kSlideOfQ5 * kSlideOfQ5;
    for (Nanos start = latest; start + kWindow > bid.time; start -= kSlideOfQ5) {
      ++windows[start][bid.auction];
    }
  }
  for (const auto& [start, counts] : windows) {
    std::int64_t most = 0;
    for (const auto& [auction, bids] : counts) most = std::max(most, bids);
    for (const auto& [auction, bids] : counts) {
      if (bids == most) out.add({start, auction, bids});
    }
  }
}

void naive_q7(std::span<const Event> events, Expected<HighestBid>& out) {
  std::map<Nanos, std::int64_t> highest;
  for (const Event& bid : events) {
    std::int64_t& price = highest[start_of_window_with(bid)];
    if (bid.is_bid()) price = std::max(price, bid.price);
  }
  for (const Event& bid : events) {
    const Nanos start = start_of_window_with(bid);
    if (!bid.is_bid() || bid.price != highest[start]) continue;
    out.add({start, bid.auction, bid.person, bid.price});
  }
}

void naive_q8(std::span<const Event> events, Expected<NewSeller>& out) {
  std::set<std::pair<Nanos, Id>> sellers;
  for (const Event& auction : events) {
    if (auction.is_auction()) sellers.emplace(start_of_window_with(auction), auction.person);
  }
  for (const Event& person : events) {
    const Nanos start = start_of_window_with(person);
    if (!person.is_person() || !sellers.contains({start, person.person})) continue;
    out.add({start, person.person, std::string(person.name.view())});
  }
}

void naive_q11(std::span<const Event> events, Expected<BidderSession>& out) {
  std::map<Id, std::vector<BidderSession>> bidders;
  for (const Event& bid : events) {
    if (!bid.is_bid()) continue;
    std::vector<BidderSession>& sessions = bidders[bid.person];
    if (sessions.empty() || bid.time >= sessions.back().end) {
      sessions.push_back({.bidder = bid.person, .start = bid.time, .end = 0, .bids = 0});
    }
    sessions.back().end = bid.time + kSessionGap;
    ++sessions.back().bids;
  }
  for (const auto& [bidder, sessions] : bidders) {
    for (const BidderSession& session : sessions) out.add(session);
  }
}

}  // namespace headrace::nexmark
