// What the query q5, q7 or q8 of `workload=nexmark` computes, as one loop over the same events. The
// first argument names the query. Prints events a second.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "nexmark/events.hpp"
#include "nexmark/results.hpp"
#include "plain_loop.hpp"

using namespace headrace;
using namespace headrace::nexmark;

namespace {

constexpr Nanos kTimeStep = 100 * kMicrosecond;

struct IdCount {
  Id id = 0;
  std::int64_t count = 0;
};

/// Open addressing. Ids that count up never collide, so each is its own hash.
class IdCounts {
 public:
  /// Returns the new count.
  std::int64_t add(Id id, std::int64_t more) {
    std::size_t slot = slot_for(id);
    if (slots_[slot].count == 0) slot = insert(id);
    return slots_[slot].count += more;
  }

  [[nodiscard]] bool contains(Id id) const { return slots_[slot_for(id)].count != 0; }

  /// Hands over every count, and forgets it.
  void drain(auto take) {
    for (const std::size_t slot : used_) take(std::exchange(slots_[slot], {}));
    used_.clear();
  }

 private:
  [[nodiscard]] std::size_t slot_for(Id id) const {
    for (auto slot = static_cast<std::size_t>(id);; ++slot) {
      const IdCount& entry = slots_[slot & mask_];
      if (entry.id == id || entry.count == 0) return slot & mask_;
    }
  }

  std::size_t insert(Id id) {
    if (2 * used_.size() > mask_) grow();
    const std::size_t slot = used_.emplace_back(slot_for(id));
    slots_[slot].id = id;
    return slot;
  }

  [[gnu::noinline]] void grow() {
    const auto old = std::exchange(slots_, std::vector<IdCount>(2 * slots_.size()));
    mask_ = slots_.size() - 1;
    for (std::size_t& slot : used_) {
      const IdCount entry = old[slot];
      slot = slot_for(entry.id);
      slots_[slot] = entry;
    }
  }

  std::vector<IdCount> slots_ = std::vector<IdCount>(1024);
  std::size_t mask_ = slots_.size() - 1;
  std::vector<std::size_t> used_;
};

/// What a lap adds to its events' ids.
struct IdShift {
  Id person;
  Id auction;
};

/// q5 counts each slide's bids, and adds up a window's five slides at its end.
class HotAuctions {
 public:
  static constexpr Nanos kSlide = kSlideOfQ5;

  void add(const Event& event, IdShift shift) {
    if (event.is_bid()) open_slide_.add(event.auction + shift.auction, 1);
  }

  void close(Nanos end, auto& emit) {
    std::vector<IdCount>& closed = slides_[(end / kSlide) % slides_.size()];
    closed.clear();
    open_slide_.drain([&](IdCount auction) { closed.push_back(auction); });
    std::int64_t most = 0;
    for (const std::vector<IdCount>& slide : slides_) {
      for (const auto [auction, bids] : slide) most = std::max(most, window_.add(auction, bids));
    }
    window_.drain([&](IdCount auction) {
      if (auction.count == most) emit(end - kWindow, auction.id, most);
    });
  }

 private:
  IdCounts open_slide_;
  std::array<std::vector<IdCount>, kWindow / kSlide> slides_;
  IdCounts window_;
};

/// q7
class HighestBids {
 public:
  static constexpr Nanos kSlide = kWindow;

  void add(const Event& event, IdShift shift) {
    if (event.price < price_ || !event.is_bid()) return;
    if (event.price > price_) leaders_.clear();
    price_ = event.price;
    leaders_.emplace_back(event.auction + shift.auction, event.person + shift.person);
  }

  void close(Nanos end, auto& emit) {
    for (const auto& [auction, bidder] : leaders_) emit(end - kWindow, auction, bidder, price_);
    leaders_.clear();
    price_ = 0;
  }

 private:
  std::int64_t price_ = 0;
  std::vector<std::pair<Id, Id>> leaders_;
};

/// q8
class NewSellers {
 public:
  static constexpr Nanos kSlide = kWindow;

  void add(const Event& event, IdShift shift) {
    if (event.is_auction()) sellers_.add(event.person + shift.person, 1);
    if (event.is_person()) persons_.emplace_back(event.person + shift.person, event.name);
  }

  void close(Nanos end, auto& emit) {
    for (const auto& [id, name] : persons_) {
      if (sellers_.contains(id)) emit(end - kWindow, id, name.view());
    }
    persons_.clear();
    sellers_.drain([](IdCount /*seller*/) {});
  }

 private:
  IdCounts sellers_;
  std::vector<std::pair<Id, ShortText<16>>> persons_;
};

/// Reads the events where they lie. A lap's times and ids are moved on only as they are used.
template <class Query>
struct NexmarkLoop {
  void run(std::int64_t lap, auto& emit) {
    const Nanos time_shift = lap * std::ssize(events) * kTimeStep;
    const IdShift id_shift{lap * kPersonsPerLap, lap * kAuctionsPerLap};
    Nanos end_in_lap = slide_end - time_shift;
    for (const Event& event : events) {
      // An event is a cache line and a half.
      __builtin_prefetch(reinterpret_cast<const char*>(&event) + 4096, 0, 2);
      __builtin_prefetch(reinterpret_cast<const char*>(&event) + 4096 + 48, 0, 2);
      for (; event.time >= end_in_lap; end_in_lap += Query::kSlide) {
        query.close(end_in_lap + time_shift, emit);
      }
      query.add(event, id_shift);
    }
    slide_end = end_in_lap + time_shift;
  }

  void finish(auto& emit) {
    for (Nanos end = slide_end; end < slide_end + kWindow; end += Query::kSlide) {
      query.close(end, emit);
    }
  }

  std::span<const Event> events;
  Query query{};
  Nanos slide_end = Query::kSlide;
};

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::string_view query = count > 1 ? arguments[1] : "";
  const std::vector<Event> events = generate_lap(1, kTimeStep);
  const auto run = [&](const auto& loop) {
    bench::run_loop(loop, events.size(), arguments[count - 1]);
  };
  if (query == "q5") {
    run(NexmarkLoop<HotAuctions>{events});
  } else if (query == "q7") {
    run(NexmarkLoop<HighestBids>{events});
  } else if (query == "q8") {
    run(NexmarkLoop<NewSellers>{events});
  } else {
    std::cerr << "Name a query: q5, q7 or q8.\n";
    return 2;
  }
}
