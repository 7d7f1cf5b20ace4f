#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/graph/plan.hpp"
#include "trial/driver.hpp"
#include "trial/settings.hpp"

namespace headrace::detail::jvm {

/// What is particular to one workload on the JVM.
struct Program {
  Plan plan;
  std::vector<std::string> arguments{};
  std::span<const std::byte> table{};  ///< that its tuples are joined with

  /// For an application, whose trial knows of no windows. Stopping then closes those still open.
  std::optional<WindowSpec> window{};

  /// Gives `batch` the result that `words` stand for, which must last until the next call.
  std::function<void(std::span<const std::int64_t> words, Batch& batch)> decode{};
};

/// Its drivers start the JVM that `settings` give the command of. It borrows both.
DriverFactory driver_for(const Program& program, const Settings& settings);

}  // namespace headrace::detail::jvm
