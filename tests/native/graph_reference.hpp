// The operators of docs/dataflow.md as naive loops over lists. It includes nothing of the engine.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace graph_reference {

struct Item {
  std::string key;
  std::int64_t time = 0;
  std::int64_t value = 0;  ///< in a source, a negative one stands for a call of `advance_to`
  std::int64_t order = 0;  ///< rises within a key, where the order is defined

  auto operator<=>(const Item&) const = default;
};

using Items = std::vector<Item>;

inline std::int64_t mixed(std::int64_t first, std::int64_t second) {
  return ((first * 31 + second) % 1'000'003 + 1'000'003) % 1'000'003;
}

inline Items timely(const Items& sent, std::int64_t lateness) {
  Items kept;
  std::int64_t latest = -1'000'000;
  for (const Item& item : sent) {
    latest = std::max(latest, item.time);
    if (item.value >= 0 && item.time >= latest - lateness) kept.push_back(item);
  }
  return kept;
}

inline std::map<std::string, Items> by_key(const Items& items) {
  std::map<std::string, Items> lists;
  for (const Item& item : items) lists[item.key].push_back(item);
  return lists;
}

/// What a window with this sum of values gives.
inline Item summary(std::string key, std::int64_t start, std::int64_t end, std::int64_t sum) {
  return {std::move(key), end - 1, mixed(start, sum), start};
}

inline Items time_windows(const Items& items, std::int64_t length, std::int64_t slide,
                          std::int64_t origin) {
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> sums;
  for (const Item& item : items) {
    for (std::int64_t start = item.time - length + 1; start <= item.time; ++start) {
      if ((start - origin) % slide == 0) sums[{item.key, start}] += item.value;
    }
  }
  Items results;
  for (const auto& [window, sum] : sums) {
    results.push_back(summary(window.first, window.second, window.second + length, sum));
  }
  return results;
}

inline Items count_windows(const Items& items, std::int64_t length, std::int64_t slide) {
  Items results;
  for (const auto& [key, list] : by_key(items)) {
    for (std::int64_t start = 0; start + length <= std::ssize(list); start += slide) {
      std::int64_t sum = 0;
      for (std::int64_t row = start; row < start + length; ++row) sum += list.begin()[row].value;
      results.push_back(summary(key, start, start + length, sum));
      results.back().time = list.begin()[start + length - 1].time;
    }
  }
  return results;
}

inline Items sessions(const Items& items, std::int64_t gap) {
  Items results;
  for (auto [key, list] : by_key(items)) {
    std::ranges::sort(list, {}, &Item::time);
    for (auto item = list.begin(); item != list.end();) {
      const std::int64_t start = item->time;
      std::int64_t end = start + gap;
      std::int64_t sum = 0;
      for (; item != list.end() && item->time < end; ++item) {
        end = item->time + gap;
        sum += item->value;
      }
      results.push_back(summary(key, start, end, sum));
    }
  }
  return results;
}

/// Each item's value becomes a hash of all its key's so far.
inline Items running_hashes(Items items) {
  std::map<std::string, std::int64_t> hashes;
  for (Item& item : items) item.value = hashes[item.key] = mixed(hashes[item.key], item.value);
  return items;
}

/// Numbers each key's items of one time, which no order changes.
inline Items numbered_ties(const Items& items) {
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> counts;
  Items results;
  for (const Item& item : items) {
    results.push_back({item.key, item.time, ++counts[{item.key, item.time}]});
  }
  return results;
}

inline Item paired(const Item& left, const Item& right) {
  return {left.key, std::max(left.time, right.time), mixed(left.value, right.value)};
}

inline Items interval_join(const Items& lefts, const Items& rights, std::int64_t lower,
                           std::int64_t upper) {
  Items results;
  for (const Item& left : lefts) {
    for (const Item& right : rights) {
      const std::int64_t apart = right.time - left.time;
      if (lower <= apart && apart <= upper && left.key == right.key) {
        results.push_back(paired(left, right));
      }
    }
  }
  return results;
}

inline Items window_join(const Items& lefts, const Items& rights, std::int64_t length,
                         std::int64_t slide, std::int64_t origin) {
  Items results;
  for (const Item& left : lefts) {
    for (std::int64_t start = left.time - length + 1; start <= left.time; ++start) {
      if ((start - origin) % slide != 0) continue;
      for (const Item& right : rights) {
        if (right.time < start || right.time >= start + length || right.key != left.key) continue;
        results.push_back(summary(left.key, start, start + length, paired(left, right).value));
      }
    }
  }
  return results;
}

}  // namespace graph_reference
