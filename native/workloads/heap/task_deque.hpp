#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "headrace/platform/cpu.hpp"
#include "heap/objects.hpp"

namespace headrace::detail {

/// A work-stealing deque, after Arora, Blumofe and Plaxton, and Chase and Lev. Its owner pushes and
/// pops at the bottom, and any other thread may steal from the top.
class TaskDeque {
 public:
  /// Its `object` is null if there was none.
  struct Task {
    void* object = nullptr;
    Mark mark = 0;
  };

  /// It must never hold more than `most` tasks.
  explicit TaskDeque(std::size_t most) : slots_(std::bit_ceil(most + 1)) {}

  void push(Task task) noexcept {
    const std::int64_t bottom = bottom_.load(std::memory_order_relaxed);
    slot_at(bottom).object.store(task.object, std::memory_order_relaxed);
    slot_at(bottom).mark.store(task.mark, std::memory_order_relaxed);
    // Pairs with the load of bottom_ in steal(): a thief that sees the task sees its object.
    bottom_.store(bottom + 1, std::memory_order_release);
  }

  Task pop() noexcept {
    const std::int64_t last = bottom_.load(std::memory_order_relaxed) - 1;
    bottom_.store(last, std::memory_order_release);
    // Pairs with the loads in steal(): one of the two sees the other's claim. A sequentially
    // consistent store would do on a real ARM core, but QEMU lets the next load overtake it.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    std::int64_t top = top_.load();
    if (top < last) return task_at(last);
    const bool is_won = top == last && top_.compare_exchange_strong(top, top + 1);
    bottom_.store(last + 1, std::memory_order_release);
    return is_won ? task_at(last) : Task{};
  }

  /// Also gives none if another thread took that task first.
  Task steal() noexcept {
    std::int64_t top = top_.load();
    if (top >= bottom_.load()) return {};
    const Task task = task_at(top);
    return top_.compare_exchange_strong(top, top + 1) ? task : Task{};
  }

 private:
  /// A thief that comes too late may read one while it is written again.
  struct Slot {
    std::atomic<void*> object;
    std::atomic<Mark> mark;
  };

  Slot& slot_at(std::int64_t index) noexcept {
    return slots_[static_cast<std::size_t>(index) & (slots_.size() - 1)];
  }

  Task task_at(std::int64_t index) noexcept {
    return {slot_at(index).object.load(std::memory_order_relaxed),
            slot_at(index).mark.load(std::memory_order_relaxed)};
  }

  std::vector<Slot> slots_;
  alignas(kFalseSharingRange) std::atomic<std::int64_t> top_{0};
  alignas(kFalseSharingRange) std::atomic<std::int64_t> bottom_{0};
};

}  // namespace headrace::detail
