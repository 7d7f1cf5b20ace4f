#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <mutex>

#include "list.hpp"
#include "page_block.hpp"

namespace headrace::detail::streamflow {

class PagePool;

/// The start of 2 MiB from upstream, aligned to that size: the descriptors of its page blocks.
struct Chunk {
  static constexpr std::size_t kBytes = std::size_t{2} << 20;
  static constexpr std::size_t kBlocks = kBytes / kPageBlockBytes;
  static constexpr std::uint32_t kAllVacant = UINT32_MAX;

  explicit Chunk(PagePool& home) noexcept;

  static Chunk& around(void* address) noexcept {
    return *reinterpret_cast<Chunk*>(static_cast<std::byte*>(address) - offset_of(address));
  }

  static PageBlock& block_of(void* object) noexcept {
    return around(object).blocks[offset_of(object) / kPageBlockBytes];
  }

  static std::size_t offset_of(void* address) noexcept {
    return reinterpret_cast<std::uintptr_t>(address) % kBytes;
  }

  std::array<PageBlock, kBlocks> blocks;
  PagePool& pool;
  Chunk* previous = nullptr;
  Chunk* next = nullptr;
  std::uint32_t vacant = kAllVacant;  // a bit for each page block
};

/// Cuts chunks into page blocks for a few threads, and returns vacant chunks to upstream.
class alignas(kFalseSharingRange) PagePool {
 public:
  PagePool(std::pmr::memory_resource& upstream, bool superpages) noexcept
      : upstream_(upstream), superpages_(superpages) {}
  PagePool(const PagePool&) = delete;
  PagePool& operator=(const PagePool&) = delete;
  ~PagePool();

  /// Null if that would need another chunk.
  PageBlock* try_take() noexcept;
  PageBlock& take();

  /// Returns an empty page block to the pool that it came from.
  static void give_back(PageBlock& block) noexcept;

 private:
  PageBlock* take_vacant() noexcept;
  void grow();
  void vacate(Chunk& chunk, PageBlock& block) noexcept;
  void release(Chunk& chunk) noexcept;

  std::pmr::memory_resource& upstream_;
  bool superpages_;
  std::mutex mutex_;
  List<Chunk> with_room_;
  List<Chunk> full_;
  List<Chunk> spare_;
  std::size_t spares_ = 0;
  std::size_t spare_limit_ = 1;
  std::size_t released_ = 0;  // and not yet asked for again
};

}  // namespace headrace::detail::streamflow
