#include "orphanage.hpp"

namespace headrace::detail::streamflow {
namespace {

/// Hands the owner's fields over: an adopter sees all that the dead thread wrote.
bool replace_remote(PageBlock& block, RemoteList expected, RemoteList desired) noexcept {
  return block.remote.compare_exchange_strong(expected, desired, std::memory_order_acq_rel,
                                              std::memory_order_relaxed);
}

constexpr std::uint64_t bit_of(std::size_t size_class) noexcept {
  return std::uint64_t{1} << size_class;
}

}  // namespace

bool Orphanage::admit(PageBlock& block) noexcept {
  const std::scoped_lock lock(mutex_);
  const bool has_room = block.has_room();
  block.orphanage = this;
  if (!replace_remote(block, RemoteList::empty, RemoteList::orphaned)) return false;
  if (has_room) {
    with_room_[block.size_class].push_front(block);
    listed_classes_ |= bit_of(block.size_class);
  }
  return true;
}

bool Orphanage::claim(PageBlock& block) noexcept {
  if (!replace_remote(block, RemoteList::orphaned, RemoteList::empty)) return false;
  if (block.has_room()) {
    const std::scoped_lock lock(block.orphanage->mutex_);
    block.orphanage->unlist(block);
  }
  return true;
}

PageBlock* Orphanage::claim_with_room(std::size_t size_class) noexcept {
  if ((listed_classes_.load(std::memory_order_relaxed) & bit_of(size_class)) == 0) return nullptr;
  const std::scoped_lock lock(mutex_);
  for (PageBlock* block = with_room_[size_class].front(); block != nullptr; block = block->next) {
    if (replace_remote(*block, RemoteList::orphaned, RemoteList::empty)) {
      unlist(*block);
      return block;
    }
  }
  return nullptr;
}

void Orphanage::unlist(PageBlock& block) noexcept {
  List<PageBlock>& list = with_room_[block.size_class];
  list.remove(block);
  if (list.front() == nullptr) listed_classes_ &= ~bit_of(block.size_class);
}

}  // namespace headrace::detail::streamflow
