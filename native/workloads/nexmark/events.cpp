#include "nexmark/events.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <string>

namespace headrace::nexmark {
namespace {

constexpr Id kAuctionsPerPerson = kAuctionsPerLap / kPersonsPerLap;
constexpr Id kBidsPerPerson = 46;

constexpr Id kFirstId = 1000;
constexpr Id kActivePersons = 1000;
constexpr Id kActiveAuctions = 100;
constexpr Id kIdsAhead = 10;  // an event may name a person or an auction that is yet to come
constexpr Id kIdsPerHotOne = 100;
constexpr std::int32_t kFirstCategory = 10;
constexpr std::int32_t kCategories = 5;

// With the other fields, these make about 200, 500 and 100 bytes.
constexpr std::size_t kExtraOfPerson = 160;
constexpr std::size_t kExtraOfAuction = 468;
constexpr std::size_t kExtraOfBid = 68;

constexpr std::array kGivenNames{"Ada",  "Bruno", "Chloe", "Dev",  "Elif", "Femi",
                                 "Gwen", "Hugo",  "Ines",  "Jiro", "Kira"};
constexpr std::array kFamilyNames{"Alder", "Birch", "Cedar",  "Hazel", "Larch",
                                  "Maple", "Rowan", "Spruce", "Willow"};
constexpr std::array kCities{"Tucson", "Mesa",   "Fresno",  "San Diego", "Pocatello",
                             "Eugene", "Tacoma", "Spokane", "Casper",    "Laramie"};
constexpr std::array kStates{"AZ", "CA", "ID", "OR", "WA", "WY"};

/// Every event's `extra` is a piece of this.
std::string_view letters_for_extras() {
  static const std::string letters = [] {
    std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): any letters will do
    std::string text(std::size_t{1} << 16, ' ');
    for (char& letter : text) letter = static_cast<char>('a' + (random() % 26));
    return text;
  }();
  return letters;
}

class EventGenerator {
 public:
  explicit EventGenerator(std::uint64_t seed) : random_(seed) {}

  Event person() {
    Event event{.person = kFirstId + persons_++, .kind = Event::Kind::person};
    std::string name = one_of(kGivenNames);
    set(event.name, name.append(" ").append(one_of(kFamilyNames)));
    set(event.city, one_of(kCities));
    set(event.state, one_of(kStates));
    event.extra = extra(kExtraOfPerson);
    return event;
  }

  Event auction() {
    return {.person = below(4) != 0 ? hot(persons_) : active(persons_, kActivePersons),
            .auction = kFirstId + auctions_++,
            .kind = Event::Kind::auction,
            .category = kFirstCategory + static_cast<std::int32_t>(below(kCategories)),
            .extra = extra(kExtraOfAuction)};
  }

  /// The hot bidder is the person after the hot seller.
  Event bid() {
    return {.person = below(4) != 0 ? hot(persons_) + 1 : active(persons_, kActivePersons),
            .auction = below(2) != 0 ? hot(auctions_) : active(auctions_, kActiveAuctions),
            .price = price(),
            .extra = extra(kExtraOfBid)};
  }

 private:
  template <std::size_t kBytes>
  static void set(ShortText<kBytes>& field, std::string_view text) {
    text.copy(field.letters.data(), kBytes - 1);
  }

  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  template <std::size_t kCount>
  const char* one_of(const std::array<const char*, kCount>& texts) {
    return texts[random_() % kCount];
  }

  static Id hot(Id so_far) { return kFirstId + ((so_far - 1) / kIdsPerHotOne * kIdsPerHotOne); }

  Id active(Id so_far, Id most) {
    const Id count = std::min(so_far, most);
    return kFirstId + so_far - count + below(static_cast<std::uint64_t>(count + kIdsAhead));
  }

  /// From 100 to 100M, evenly in the logarithm. With more than four digits the highest bids of a
  /// window would almost never tie, and a query that loses ties would pass its check.
  std::int64_t price() {
    const double share = static_cast<double>(random_() >> 11) * 0x1p-53;
    const double exact = std::pow(10.0, 2 + (6 * share));
    double unit = 1;
    while (exact >= 10'000 * unit) unit *= 10;
    return static_cast<std::int64_t>(std::round(exact / unit) * unit);
  }

  std::string_view extra(std::size_t length) {
    return letters_.substr(random_() % (letters_.size() - length), length);
  }

  std::mt19937_64 random_;
  std::string_view letters_ = letters_for_extras();
  Id persons_ = 0;
  Id auctions_ = 0;
};

}  // namespace

std::vector<Event> generate_lap(std::uint64_t seed, Nanos time_step) {
  EventGenerator generator(seed);
  std::vector<Event> events;
  events.reserve(kPersonsPerLap * (1 + kAuctionsPerPerson + kBidsPerPerson));
  const auto add = [&](Event event) {
    event.time = std::ssize(events) * time_step;
    events.push_back(event);
  };
  for (Id person = 0; person < kPersonsPerLap; ++person) {
    add(generator.person());
    for (Id auction = 0; auction < kAuctionsPerPerson; ++auction) add(generator.auction());
    for (Id bid = 0; bid < kBidsPerPerson; ++bid) add(generator.bid());
  }
  return events;
}

}  // namespace headrace::nexmark
