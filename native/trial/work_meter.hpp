#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <thread>
#include <vector>

#include "headrace/graph/work_ledger.hpp"
#include "trial/lap.hpp"
#include "trial/phase.hpp"
#include "trial/report.hpp"
#include "trial/settings.hpp"

namespace headrace::detail {

/// Measures what a prediction for other cores rests on. It does nothing unless it is asked to.
class WorkMeter {
 public:
  /// Calibrates, and so is to be made before the meters take their baseline.
  WorkMeter(const Settings& settings, std::span<const Lap> sources);

  Runner watch(const std::function<Runner()>& start);

  /// To be called on the source's own thread.
  void note_source(std::size_t index) noexcept;

  // These two need a graph that has drained.
  void begin();
  void end(const Phase& phase);

  /// Adds the details `work`, with a row for each thread, `lock` and `crossing`.
  void add_to(Report& report, const Phase& timed) const;

 private:
  /// What the source on `thread` sent, over its share of the input; 1 if there is none.
  [[nodiscard]] double excess_of(std::thread::id thread, const Phase& timed) const;

  bool is_on_;
  std::span<const Lap> sources_;
  std::vector<std::thread::id> thread_of_source_;
  Report::Table crossing_;
  WorkLedger ledger_;
  GraphLoad at_begin_;
  std::map<const Phase*, GraphLoad> loads_;
};

}  // namespace headrace::detail
