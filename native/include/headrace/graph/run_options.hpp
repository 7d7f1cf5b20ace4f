#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headrace/channel/doorbell.hpp"
#include "headrace/channel/queues.hpp"
#include "headrace/graph/mode_planner.hpp"
#include "headrace/memory/allocator.hpp"

namespace headrace::detail {

/// Who frees a message: the last of a preset count of receivers, the holder of the last
/// `std::shared_ptr`, or each receiver its own copy.
enum class Ownership : std::uint8_t { wrapper, shared_ptr, copy };

/// For a wait policy that is `managed`.
struct ManagerOptions {
  std::optional<BlockingCosts> costs;  ///< if not given, measured once in a process
  std::string sysfs = "/sys";
  bool held = false;  ///< until `Runner::release_manager`; the channels block meanwhile
};

/// How a plan is run. None of this changes its results.
struct RunOptions {
  std::string wait = "adaptive";
  ManagerOptions manager;
  std::string ownership = "wrapper";
  std::string allocator = "slab";
  std::string queue = "native";
  KeyMap
      part_keys;  ///< those of the wait policy, allocators and queue that are not at their defaults

  /// Serves the messages that enter the pattern and those that leave it; null for `allocator`.
  /// Every thread may call it.
  Allocator* external_resource = nullptr;
  std::string external_allocator;  ///< the same by name; empty for `allocator`

  /// Where allocators come from by name. If null, the runner has its own, and can size none ahead.
  Allocators* allocators = nullptr;

  std::size_t batch = 1024;   ///< most rows in a message
  std::size_t capacity = 64;  ///< most messages in a channel
  std::string pin = "compact";
  std::vector<int> cpus;  ///< empty for all that are allowed

  /// Throws `std::invalid_argument`, naming the option that is wrong.
  void check() const;

  [[nodiscard]] const WaitPart& wait_part() const;
  [[nodiscard]] const AllocatorPart& allocator_part() const;
  [[nodiscard]] const AllocatorPart& external_allocator_part() const;
  [[nodiscard]] const QueuePart& queue_part() const { return queues().find(queue); }

  /// Whether the channels are built around a `Queue`.
  [[nodiscard]] bool has_queue() const { return !queue_part().has("inlined"); }

  /// Nothing unless the wait policy never sleeps.
  [[nodiscard]] std::optional<bool> spinner_yields(bool oversubscribed) const;
  [[nodiscard]] bool uses_static() const;
  [[nodiscard]] Ownership ownership_scheme() const;

  /// Why a graph of `threads` threads gets no manager although it asks for one; else empty.
  [[nodiscard]] std::string obstacle_to_manager(std::size_t threads) const;
  [[nodiscard]] std::vector<int> cpus_in_pinning_order() const;
};

}  // namespace headrace::detail
