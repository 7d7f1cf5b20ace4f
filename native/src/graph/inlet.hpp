#pragma once

#include <memory>
#include <span>

#include "headrace/channel/doorbell.hpp"
#include "headrace/graph/node.hpp"

namespace headrace::detail {

/// Merges a thread's input channels into calls of a node.
class Inlet {
 public:
  static std::unique_ptr<Inlet> make(Node& node, std::span<Link* const> inputs, Doorbell& bell,
                                     ThreadContext& thread);

  Inlet() = default;
  Inlet(const Inlet&) = delete;
  Inlet& operator=(const Inlet&) = delete;
  virtual ~Inlet() = default;

  /// Waits for messages, and delivers a few from each channel. False once every one has ended.
  virtual bool serve_some() = 0;
};

}  // namespace headrace::detail
