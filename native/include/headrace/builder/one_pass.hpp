#pragma once

// Keeps the types of the last map, the time and the key until the aggregate is known, so that one
// loop can do all four.

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include "headrace/builder/slice_windows.hpp"
#include "headrace/pattern/aggregate_function.hpp"
#include "headrace/pattern/key_encoder.hpp"

namespace headrace::detail {

/// How time windows could read their rows in one pass.
template <class Reader>
struct OnePassReading {
  std::shared_ptr<const Reader> reader;  ///< null if they cannot
  bool is_map = false;
};

/// The map that made a stream's tuples from `In`s.
template <class In, class Map>
struct LastMap {
  template <class TimeOf, class KeyOf>
  [[nodiscard]] auto reading(const TimeOf& time_of, const KeyOf& key_of) const {
    using Reader = RowReader<In, Map, TimeOf, KeyOf>;
    if (map == nullptr) return OnePassReading<Reader>{};
    return OnePassReading<Reader>{std::make_shared<Reader>(Reader{*map, time_of, key_of}), true};
  }

  std::shared_ptr<const Map> map;  ///< null if it is no longer the stream's last stage
};

template <class T>
struct NoMap {
  template <class TimeOf, class KeyOf>
  [[nodiscard]] static auto reading(const TimeOf& time_of, const KeyOf& key_of) {
    using Reader = RowReader<T, std::identity, TimeOf, KeyOf>;
    return OnePassReading<Reader>{std::make_shared<Reader>(Reader{{}, time_of, key_of})};
  }
};

/// The threads share no key ids: slices keep the user's own keys until they are merged.
template <class Key, class Aggregate, class Reader>
Slicing one_pass_of(const Aggregate& aggregate, const Reader& reader, bool is_map,
                    Position window_length) {
  using State = typename Aggregate::State;
  using Part = SlicePart<Key, State>;
  Slicing slicing = slicing_of<Key>(aggregate, reader);
  slicing.is_map = is_map;
  slicing.finisher = [aggregate](const Windows& windows) -> NodePtr {
    return std::make_unique<SliceWindows<Aggregate, Key>>(windows, aggregate);
  };
  slicing.unpacker = [=]([[maybe_unused]] Deliveries* dictionary) {
    NodePtr encoder;
    if constexpr (!std::same_as<Key, NoKey>) {
      const auto key_of = [](const Part& part) -> const Key& { return part.key; };
      encoder = std::make_unique<KeyEncoder<Part, Key, decltype(key_of)>>(
          key_of, *static_cast<KeyDictionary<Key>*>(dictionary), window_length);
    }
    return combine(std::move(encoder), make_state_taker<Key, State>());
  };
  return slicing;
}

}  // namespace headrace::detail
