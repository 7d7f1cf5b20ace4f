#include "thread_heap.hpp"

#include <pthread.h>

#include <algorithm>
#include <new>
#include <vector>

namespace headrace::detail::streamflow {
namespace {

struct Loan {
  std::shared_ptr<Heaps> source;
  Heap* heap;
};

using Loans = std::vector<Loan>;

void return_loans(void* thread_loans) noexcept {
  const std::unique_ptr<Loans> loans(static_cast<Loans*>(thread_loans));
  recent_heap = {};
  for (const Loan& loan : *loans) loan.source->take_back(*loan.heap);
}

/// A key's destructor runs after those of thread_local objects, and runs again if another key's
/// destructor borrows a heap after it. So all of them may allocate and free.
Loans& thread_loans() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    if (pthread_key_create(&created, return_loans) != 0) throw std::bad_alloc();
    return created;
  }();
  if (void* loans = pthread_getspecific(key)) return *static_cast<Loans*>(loans);
  auto loans = std::make_unique<Loans>();
  if (pthread_setspecific(key, loans.get()) != 0) throw std::bad_alloc();
  return *loans.release();
}

}  // namespace

Heap& find_thread_heap(const std::shared_ptr<Heaps>& heaps) {
  Loans& loans = thread_loans();
  auto loan = std::ranges::find(loans, heaps, &Loan::source);
  if (loan == loans.end()) {
    recent_heap = {};
    std::erase_if(loans, [](const Loan& old) { return old.source->closed(); });
    loans.reserve(loans.size() + 1);  // so that nothing throws once a heap is lent
    loan = loans.insert(loans.end(), {heaps, &heaps->lend(this_thread_tag())});
  }
  recent_heap = {.source = heaps.get(), .heap = loan->heap};
  return *loan->heap;
}

}  // namespace headrace::detail::streamflow
