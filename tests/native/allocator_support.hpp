#pragma once

#include <atomic>
#include <cstring>
#include <memory_resource>
#include <thread>
#include <vector>

#include "headrace/memory/malloc_resource.hpp"
#include "support.hpp"

namespace headrace::detail {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

class CountingUpstream final : public std::pmr::memory_resource {
 public:
  std::atomic<std::size_t> held{0};
  std::atomic<std::size_t> most_held{0};
  std::atomic<std::size_t> requests{0};
  std::atomic<std::size_t> limit{1024 * kMiB};

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > limit || held + bytes > limit) throw std::bad_alloc();
    ++requests;
    const std::size_t now = held += bytes;
    for (std::size_t most = most_held; most < now && !most_held.compare_exchange_weak(most, now);) {
    }
    return malloc_resource().allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    held -= bytes;
    malloc_resource().deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

/// An object filled with one byte. Two that overlap spoil each other's paint.
struct Object {
  std::pmr::memory_resource* source = nullptr;
  unsigned char* start = nullptr;
  std::size_t bytes = 0;
  std::size_t alignment = 0;
  unsigned char paint = 0;

  static Object from(std::pmr::memory_resource& source, std::size_t bytes, int paint = 1,
                     std::size_t alignment = 8) {
    auto* start = static_cast<unsigned char*>(source.allocate(bytes, alignment));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(start) % alignment, 0U);
    std::memset(start, paint, bytes);
    return {&source, start, bytes, alignment, static_cast<unsigned char>(paint)};
  }

  void free() const {
    if (start == nullptr) return;
    EXPECT_TRUE(bytes == 0 || (*start == paint && std::memcmp(start, start + 1, bytes - 1) == 0));
    source->deallocate(start, bytes, alignment);
  }
};

inline void free_all(const std::vector<Object>& objects) {
  for (const Object& object : objects) object.free();
}

/// Allocates and frees blocks of all sizes and alignments at random, and in the end frees the rest.
inline void churn(std::pmr::memory_resource& resource) {
  support::Dice dice(1);
  std::vector<Object> live;
  for (int step = 0; step < 20'000; ++step) {
    const std::int64_t largest = dice.one_in(500) ? 3 << 20 : dice.of({1, 64, 300, 5000});
    live.push_back(Object::from(resource, static_cast<std::size_t>(dice.between(0, largest)), step,
                                std::size_t{1} << dice.between(0, 12)));
    if (dice.one_in(3)) continue;
    std::swap(live.back(), live[static_cast<std::size_t>(dice.between(0, std::ssize(live) - 1))]);
    live.back().free();
    live.pop_back();
  }
  free_all(live);
}

template <class Action>
void on_a_thread(Action action) {
  std::thread(action).join();
}

inline bool is_poisoned([[maybe_unused]] const void* address) {
#ifdef ASAN_POISON_MEMORY_REGION
  return __asan_address_is_poisoned(address) != 0;
#else
  return false;
#endif
}

}  // namespace headrace::detail
