#include "headrace/graph/work_ledger.hpp"

#include <cstddef>
#include <utility>

namespace headrace::detail {
namespace {

constinit thread_local WorkLedger* ledger_awaiting_graph = nullptr;

}  // namespace

GraphLoad GraphLoad::operator-(const GraphLoad& earlier) const {
  GraphLoad since{.threads = {}, .under_lock = under_lock - earlier.under_lock};
  for (std::size_t index = 0; index < threads.size(); ++index) {
    const ThreadLoad& last = threads[index];
    const ThreadLoad& first = earlier.threads[index];
    since.threads.push_back({.thread = last.thread,
                             .work = last.work - first.work,
                             .sent = last.sent - first.sent,
                             .received = last.received - first.received});
  }
  return since;
}

Runner WorkLedger::watch(const std::function<Runner()>& start) {
  ledger_awaiting_graph = this;
  try {
    return start();
  } catch (...) {
    ledger_awaiting_graph = nullptr;
    throw;
  }
}

bool WorkLedger::offer(std::function<GraphLoad()> read) {
  WorkLedger* const ledger = std::exchange(ledger_awaiting_graph, nullptr);
  if (ledger != nullptr) ledger->read_ = std::move(read);
  return ledger != nullptr;
}

}  // namespace headrace::detail
