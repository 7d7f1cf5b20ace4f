#include "trial/work_meter.hpp"

#include <algorithm>
#include <cstdint>

#include "trial/crossing.hpp"
#include "trial/source_share.hpp"

namespace headrace::detail {

WorkMeter::WorkMeter(const Settings& settings, std::span<const Lap> sources)
    : is_on_(settings.get("measures_work", false)),
      sources_(sources),
      thread_of_source_(sources.size()) {
  if (settings.get("measures_crossing", false)) crossing_ = measure_crossing(settings.run());
}

Runner WorkMeter::watch(const std::function<Runner()>& start) {
  return is_on_ ? ledger_.watch(start) : start();
}

void WorkMeter::note_source(std::size_t index) noexcept {
  thread_of_source_[index] = std::this_thread::get_id();
}

void WorkMeter::begin() {
  if (is_on_) at_begin_ = ledger_.so_far();
}

void WorkMeter::end(const Phase& phase) {
  if (is_on_) loads_[&phase] = ledger_.so_far() - at_begin_;
}

double WorkMeter::excess_of(std::thread::id thread, const Phase& timed) const {
  const auto source = static_cast<std::size_t>(std::ranges::find(thread_of_source_, thread) -
                                               thread_of_source_.begin());
  if (source == sources_.size() || timed.sources[source].tuples == 0) return 1;
  return static_cast<double>(timed.sources[source].tuples) /
         SourceShare(sources_, source).of_rate(static_cast<double>(timed.tuples_sent()));
}

void WorkMeter::add_to(Report& report, const Phase& timed) const {
  if (!is_on_) return;
  const GraphLoad& load = loads_.at(&timed);
  Report::Table& table = report.details["work"];
  const auto count = [&table](const char* column, std::uint64_t value) {
    table[column].emplace_back(static_cast<std::int64_t>(value));
  };
  // Time outside waits also counts that in which another process had the core.
  double outside_waits_s = 0;
  double running_s = 0;
  for (std::size_t index = 0; index < load.threads.size(); ++index) {
    const ThreadLoad& thread = load.threads[index];
    const ThreadTotals& totals = timed.threads[index].totals;
    const double work_s = to_seconds(std::min(thread.work, totals.cpu));
    outside_waits_s += to_seconds(thread.work);
    running_s += work_s;
    table["work_s"].emplace_back(work_s);
    table["excess"].emplace_back(excess_of(thread.thread, timed));
    count("made_messages", totals.remote_frees);
    count("sent_messages", thread.sent.messages);
    count("sent_bytes", thread.sent.bytes);
    count("received_messages", thread.received.messages);
    count("received_bytes", thread.received.bytes);
  }
  // The time under the lock is a part of it, and loses the same share.
  const double share_running = outside_waits_s > 0 ? running_s / outside_waits_s : 1;
  report.details["lock"]["work_s"].emplace_back(to_seconds(load.under_lock) * share_running);
  if (!crossing_.empty()) report.details["crossing"] = crossing_;
}

}  // namespace headrace::detail
