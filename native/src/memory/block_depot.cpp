#include "headrace/memory/block_depot.hpp"

#include <algorithm>
#include <utility>

namespace headrace::detail {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{32} << 10;
constexpr std::size_t kMostInBatch = 256;

std::size_t rounded_up(std::size_t bytes, std::size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

}  // namespace

/// Follows the one batch of blocks that a chunk holds.
struct BlockDepot::ChunkEnd {
  ChunkEnd* next;
};

BlockDepot::BlockDepot(std::size_t bytes, std::size_t alignment,
                       std::pmr::memory_resource& upstream)
    : upstream_(upstream),
      block_bytes_(
          rounded_up(std::max(bytes, sizeof(FreeBlock)), std::max(alignment, alignof(FreeBlock)))),
      chunk_alignment_(std::max(alignment, kFalseSharingRange)),
      batch_(std::clamp<std::size_t>(kBatchBytes / block_bytes_, 1, kMostInBatch)) {}

BlockDepot::~BlockDepot() {
  const std::size_t bytes = batch_ * block_bytes_;
  while (chunks_ != nullptr) {
    std::byte* chunk = reinterpret_cast<std::byte*>(std::exchange(chunks_, chunks_->next)) - bytes;
    unpoison(chunk, bytes);
    upstream_.deallocate(chunk, bytes + sizeof(ChunkEnd), chunk_alignment_);
  }
}

void* BlockDepot::take_slowly(Stock* stock) {
  std::unique_lock lock(shared_stock_mutex_, std::defer_lock);
  if (stock == nullptr) {
    lock.lock();
    stock = &shared_stock_;
  }
  if (stock->count == 0) refill(*stock);
  return pop(*stock);
}

void BlockDepot::give_slowly(Stock* stock, void* block) noexcept {
  std::unique_lock lock(shared_stock_mutex_, std::defer_lock);
  if (stock == nullptr) {
    lock.lock();
    stock = &shared_stock_;
  }
  if (stock->count == batch_) set_batch_aside(*stock);
  push(*stock, block);
}

void BlockDepot::refill(Stock& stock) {
  FreeBlock* batch = std::exchange(stock.spare_batch, nullptr);
  if (batch == nullptr) {
    const std::scoped_lock lock(mutex_);
    if (batches_ != nullptr) batch = std::exchange(batches_, FreeBlock::read(batches_->next_batch));
  }
  if (batch == nullptr) return cut_chunk(stock);
  stock.first = batch;
  stock.count = batch_;
}

void BlockDepot::cut_chunk(Stock& stock) {
  const std::size_t bytes = batch_ * block_bytes_;
  auto* chunk =
      static_cast<std::byte*>(upstream_.allocate(bytes + sizeof(ChunkEnd), chunk_alignment_));
  // Backwards, so that the blocks are handed out by rising address.
  for (std::size_t index = batch_; index-- > 0;) push(stock, chunk + index * block_bytes_);
  poison(chunk, bytes);
  const std::scoped_lock lock(mutex_);
  chunks_ = new (chunk + bytes) ChunkEnd{chunks_};
}

void BlockDepot::set_batch_aside(Stock& stock) noexcept {
  FreeBlock* surplus = stock.spare_batch;
  stock = {.spare_batch = stock.first};
  if (surplus == nullptr) return;
  const std::scoped_lock lock(mutex_);
  FreeBlock::write(surplus->next_batch, std::exchange(batches_, surplus));
}

}  // namespace headrace::detail
