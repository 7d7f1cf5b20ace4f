#pragma once

#include "workload.hpp"

namespace headrace {

/// What runs a window query: the engine, or a peer.
struct RuntimePart : Declaration {
  RuntimePart() : Declaration("runtime") {}

  /// Its form of the workload that the settings name. Throws `Unsupported` if it has none.
  detail::Workload (*workload_for)(const detail::Settings&) = nullptr;
};

}  // namespace headrace

/// Begins a runtime's declaration, which runtime.cpp must list.
#define HEADRACE_RUNTIME(name) HEADRACE_PART(RuntimePart, name)

namespace headrace::detail {

const Registry<RuntimePart>& runtime_parts();

/// The workload that `settings` name, on the runtime that they name.
Workload workload_on_runtime(const Settings& settings);

/// Runs it, with its input in memory near the first source. Throws `std::invalid_argument` if
/// that read not all of `settings`.
Report run_trial(const Settings& settings, const Columns& columns);

}  // namespace headrace::detail
