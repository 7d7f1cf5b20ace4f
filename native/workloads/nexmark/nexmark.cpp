// The queries of the Nexmark benchmark, which docs/nexmark.md defines.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <headrace/application.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "nexmark/events.hpp"
#include "nexmark/reference.hpp"
#include "nexmark/results.hpp"

namespace headrace::nexmark {
namespace {

auto events_of(Application& app) {
  const Nanos time_step = app.time_step();
  return app.source(
      app.is_planning() ? std::vector<Event>() : generate_lap(app.seed(), time_step),
      [](Event& event) -> Nanos& { return event.time; },
      [](Event& event, std::int64_t lap) { move_to_lap(event, lap); });
}

// As a plain `Stream`, it and its maps would hide their types from the stages that could fuse them.
using Events = decltype(events_of(std::declval<Application&>()));
using Tally = Result<Id, std::int64_t>;

/// Two windows and a half at the default `time_step`.
constexpr std::size_t kEventsForReference = 250'000;

// Lambdas, since the compiler cannot inline a pointer to a member that a stage keeps.
constexpr auto kIsPerson = [](const Event& event) { return event.is_person(); };
constexpr auto kIsAuction = [](const Event& event) { return event.is_auction(); };
constexpr auto kIsBid = [](const Event& event) { return event.is_bid(); };
constexpr auto kTimeOf = [](const Event& event) { return event.time; };
constexpr auto kPersonOf = [](const Event& event) { return event.person; };
constexpr auto kAuctionOf = [](const Event& event) { return event.auction; };
constexpr auto kCountOne = [](std::int64_t& count, Id /*id*/) { ++count; };
constexpr auto kAddCounts = [](std::int64_t& count, std::int64_t more) { count += more; };

/// A bid with its price, or an auction with its number of bids.
struct Contender {
  std::int64_t score;
  Id auction;
  Id bidder = 0;
};

/// Those with the highest score, which all share it.
using Leaders = std::vector<Contender>;

constexpr auto kContend = [](Leaders& leaders, const Contender& contender) {
  if (!leaders.empty()) {
    if (contender.score < leaders.front().score) return;
    if (contender.score > leaders.front().score) leaders.clear();
  }
  leaders.push_back(contender);
};

Job<NoKey, Leaders> leaders_in_each(Nanos window, const auto& contenders) {
  return contenders.time_windows(window)
      .aggregate(kContend,
                 [](Leaders& leaders, const Leaders& others) {
                   for (const Contender& other : others) kContend(leaders, other);
                 })
      .named("leaders");
}

Job<Id, std::int64_t> count_each(const auto& ids, Nanos slide) {
  return ids.key_by(std::identity{})
      .time_windows(kWindow, slide)
      .aggregate(kCountOne, kAddCounts)
      .named("count");
}

void convert_prices(Application& app, const Events& events) {
  const auto bids = events.filter(kIsBid).map([](const Event& bid) {
    return BidInEuros{bid.auction, bid.person, static_cast<double>(bid.price) * kEurosPerDollar,
                      bid.time};
  });
  app.output(bids.parallelism(app.workers()), {{"auction", &BidInEuros::auction},
                                               {"bidder", &BidInEuros::bidder},
                                               {"price", &BidInEuros::price},
                                               {"time", &BidInEuros::time}});
  app.reference(naive_q1, kEventsForReference);
}

void watch_auctions(Application& app, const Events& events) {
  const auto bids = events
                        .filter([](const Event& event) {
                          return event.is_bid() && event.auction % kWatchedMultiple == 0;
                        })
                        .map([](const Event& bid) { return WatchedBid{bid.auction, bid.price}; });
  app.output(bids.parallelism(app.workers()),
             {{"auction", &WatchedBid::auction}, {"price", &WatchedBid::price}});
  app.reference(naive_q2, kEventsForReference);
}

void find_local_auctions(Application& app, const Events& events) {
  struct Local {
    Id id;
    ShortText<16> name;
    ShortText<16> city;
    ShortText<8> state;
  };
  struct Sale {
    Id seller;
    Id auction;
  };
  const auto locals =
      events
          .filter([](const Event& event) {
            if (!event.is_person()) return false;
            const std::string_view state = event.state.view();
            return state == "OR" || state == "ID" || state == "CA";
          })
          .map([](const Event& who) { return Local{who.person, who.name, who.city, who.state}; })
          .key_by(&Local::id);
  const auto sales =
      events
          .filter([](const Event& event) {
            return event.is_auction() && event.category == kLocalCategory;
          })
          .map([](const Event& auction) { return Sale{auction.person, auction.auction}; })
          .key_by(&Sale::seller);
  const auto auctions = locals.join(sales, [](const Local& seller, const Sale& sale) {
    return LocalAuction{std::string(seller.name.view()), std::string(seller.city.view()),
                        std::string(seller.state.view()), sale.auction};
  });
  app.output(auctions, {{"name", &LocalAuction::name},
                        {"city", &LocalAuction::city},
                        {"state", &LocalAuction::state},
                        {"auction", &LocalAuction::auction}});
  app.reference(naive_q3, kEventsForReference);
  app.state_grows();
}

void find_hot_auctions(Application& app, const Events& events) {
  const auto counts =
      count_each(events.event_time(kTimeOf).filter(kIsBid).map(kAuctionOf), kSlideOfQ5)
          .map([](const Tally& bids) { return Contender{bids.value, bids.key}; });
  // A window's counts all carry its last instant, so a window of one slide gathers them.
  const auto hottest =
      leaders_in_each(kSlideOfQ5, counts)
          .flat_map([](const Result<NoKey, Leaders>& window, Sender<HotAuction>& out) {
            for (const Contender& leader : window.value) {
              out.send({window.end - kWindow, leader.auction, leader.score});
            }
          });
  app.output(hottest, {{"start", &HotAuction::start},
                       {"auction", &HotAuction::auction},
                       {"bids", &HotAuction::bids}});
  app.reference(naive_q5, kEventsForReference);
}

void find_highest_bids(Application& app, const Events& events) {
  const auto bids = events.event_time(kTimeOf).filter(kIsBid).map(
      [](const Event& bid) { return Contender{bid.price, bid.auction, bid.person}; });
  const auto highest =
      leaders_in_each(kWindow, bids)
          .flat_map([](const Result<NoKey, Leaders>& window, Sender<HighestBid>& out) {
            for (const Contender& leader : window.value) {
              out.send({window.start, leader.auction, leader.bidder, leader.score});
            }
          });
  app.output(highest, {{"start", &HighestBid::start},
                       {"auction", &HighestBid::auction},
                       {"bidder", &HighestBid::bidder},
                       {"price", &HighestBid::price}});
  app.reference(naive_q7, kEventsForReference);
}

void find_new_sellers(Application& app, const Events& events) {
  struct Newcomer {
    Id id;
    ShortText<16> name;
  };
  const Events timed =
      events.event_time(kTimeOf).filter([](const Event& event) { return !event.is_bid(); });
  // Counting leaves one row for each seller, however many auctions they opened.
  const auto sellers =
      count_each(timed.filter(kIsAuction).map(kPersonOf), kWindow).key_by(&Tally::key);
  const auto both =
      timed.filter(kIsPerson)
          .map([](const Event& who) { return Newcomer{who.person, who.name}; })
          .key_by(&Newcomer::id)
          .join(sellers, SameWindow{kWindow},
                [](const Newcomer& person, const Tally& /*auctions*/) { return person.name; })
          .map([](const Result<Id, ShortText<16>>& seller) {
            return NewSeller{seller.start, seller.key, std::string(seller.value.view())};
          });
  app.output(both,
             {{"start", &NewSeller::start}, {"id", &NewSeller::id}, {"name", &NewSeller::name}});
  app.reference(naive_q8, kEventsForReference);
}

void find_sessions(Application& app, const Events& events) {
  const auto sessions = events.event_time(kTimeOf)
                            .filter(kIsBid)
                            .map(kPersonOf)
                            .key_by(std::identity{})
                            .session_windows(kSessionGap)
                            .aggregate(kCountOne, kAddCounts)
                            .map([](const Tally& bids) {
                              return BidderSession{bids.key, bids.start, bids.end, bids.value};
                            });
  app.output(sessions, {{"bidder", &BidderSession::bidder},
                        {"start", &BidderSession::start},
                        {"end", &BidderSession::end},
                        {"bids", &BidderSession::bids}});
  app.reference(naive_q11, kEventsForReference);
}

void declare_tables(Application& app) {
  app.saves<Event>("person",
                   {{"id", &Event::person},
                    {"name", [](const Event& person) { return person.name.view(); }},
                    {"city", [](const Event& person) { return person.city.view(); }},
                    {"state", [](const Event& person) { return person.state.view(); }},
                    {"time", &Event::time},
                    {"extra", &Event::extra}},
                   kIsPerson);
  app.saves<Event>("auction",
                   {{"id", &Event::auction},
                    {"seller", &Event::person},
                    {"category", &Event::category},
                    {"time", &Event::time},
                    {"extra", &Event::extra}},
                   kIsAuction);
  app.saves<Event>("bid",
                   {{"auction", &Event::auction},
                    {"bidder", &Event::person},
                    {"price", &Event::price},
                    {"time", &Event::time},
                    {"extra", &Event::extra}},
                   kIsBid);
}

struct NamedQuery {
  std::string_view name;
  void (*build)(Application&, const Events&);
};

constexpr std::array<NamedQuery, 7> kQueries{{{"q1", convert_prices},
                                              {"q2", watch_auctions},
                                              {"q3", find_local_auctions},
                                              {"q5", find_hot_auctions},
                                              {"q7", find_highest_bids},
                                              {"q8", find_new_sellers},
                                              {"q11", find_sessions}}};

void build_query(Application& app) {
  const Events events = events_of(app);
  declare_tables(app);
  std::ranges::find(kQueries, app.keys().choice("query"), &NamedQuery::name)->build(app, events);
}

}  // namespace

HEADRACE_WORKLOAD(nexmark) {
  part.description =
      "The Nexmark benchmark: a query over the persons, auctions and bids of an auction site.";
  part.builds(build_query);
  std::vector<std::string> names;
  names.reserve(kQueries.size());
  for (const NamedQuery& query : kQueries) names.emplace_back(query.name);
  part.choice("query", names,
              "q1 maps, q2 filters, q3 joins without a bound, q5 has a window after a window, q7 "
              "finds the highest bids, q8 joins within a window, and q11 finds sessions.")
      .by_default("q5");
  part.default_for("time_step", "100us");
}

}  // namespace headrace::nexmark
