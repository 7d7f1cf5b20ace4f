#pragma once

#include <cstddef>
#include <memory>

#include "headrace/graph/output.hpp"

namespace headrace::detail {

class Message;
struct PlacedMessage;

/// The next message of one lane, which its sender fills in place. That saves a copy of the rows,
/// for some room that may go unused.
class Draft {
 public:
  struct Columns {
    KeyId* keys;
    Position* positions;  ///< null if the rows have none
    void* tuples;
  };

  /// Whether a draft can hold such rows.
  static bool suits(const Batch& rows) noexcept {
    return rows.type->plain_words != 0 && rows.keys != nullptr && rows.stamps == nullptr;
  }

  Draft(Output& out, LaneIndex lane) : out_(out), lane_(lane) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// Makes room for `rows` like those of `batch`, which must suit. The one before must have been
  /// sent.
  Columns begin(const Batch& batch, std::size_t rows);

  /// Sends the first `rows`, of which there is at least one.
  void send(std::size_t rows);

 private:
  Output& out_;
  const LaneIndex lane_;
  Message* wrapped_ = nullptr;
  std::shared_ptr<PlacedMessage> shared_;
};

}  // namespace headrace::detail
