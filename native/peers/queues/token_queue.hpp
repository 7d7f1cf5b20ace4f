#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokens/chain.hpp"

namespace headrace::detail {

/// A library's queue from one thread to another. No call waits. Each covers a run of tokens, so
/// that the library's own calls are inlined into a loop.
class TokenQueue {
 public:
  static constexpr std::size_t kLargestCapacity = std::size_t{1} << 24;

  explicit TokenQueue(std::size_t capacity) : capacity(capacity) {}
  TokenQueue(const TokenQueue&) = delete;
  TokenQueue& operator=(const TokenQueue&) = delete;
  virtual ~TokenQueue() = default;

  // These two return how many tokens there was room for.
  virtual std::size_t push_singly(std::span<const SmallToken> tokens) = 0;
  virtual std::size_t push_together(std::span<const SmallToken> tokens) {
    return push_singly(tokens);
  }

  /// Adds the tokens that it finds at one look to `receipt`, and returns how many.
  virtual std::size_t pop_all(Receipt& receipt) = 0;

  /// For the producer.
  virtual std::size_t room() { return capacity - size(); }

  /// For the consumer.
  virtual std::size_t size() = 0;

  const std::size_t capacity;
};

/// The libraries that were found when this was built.
std::vector<std::string> queue_library_names();

/// A queue of about `capacity` tokens. Throws `std::invalid_argument` for any other library.
std::unique_ptr<TokenQueue> make_token_queue(std::string_view library, std::size_t capacity);

}  // namespace headrace::detail
