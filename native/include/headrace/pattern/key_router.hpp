#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "headrace/graph/stage_nodes.hpp"

namespace headrace::detail {

/// Chooses each row's worker by the hash of its key, and gives it that number as its key id. So the
/// threads before a stage share no table, and each worker is free to forget its own keys.
template <class T, class KeyOf>
class KeyRouter final : public Node {
 public:
  KeyRouter(KeyOf key_of, std::size_t workers) : key_of_(std::move(key_of)), workers_(workers) {}

  void process(const Batch& batch) override {
    chosen_.append_mapped(batch.tuples_as<T>(), [this](const T& tuple) {
      const std::uint64_t hash = std::hash<ResultOf<KeyOf, T>>{}(std::invoke(key_of_, tuple));
      return static_cast<KeyId>((((hash * kSpread) >> 32) * workers_) >> 32);
    });
    Batch routed = batch;
    routed.keys = chosen_.data();
    routed.key_limit = static_cast<KeyId>(workers_);
    out().send(routed);
    chosen_.clear();
  }

 private:
  /// The fraction of the root of 2 deals a run of integers evenly. With the golden ratio of
  /// `FlatTable`, all of a worker's keys would fall into one part of its table.
  static constexpr std::uint64_t kSpread = 0x6A09E667F3BCC909ULL;

  KeyOf key_of_;
  const std::uint64_t workers_;
  Buffer<KeyId> chosen_;
};

}  // namespace headrace::detail
