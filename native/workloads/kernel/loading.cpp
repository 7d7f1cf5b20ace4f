#include "kernel/loading.hpp"

#include <dlfcn.h>

#include <headrace/kernel.hpp>
#include <sstream>
#include <stdexcept>

namespace headrace::detail {
namespace {

ParamTable params_in(const Settings& settings) {
  ParamTable table;
  std::istringstream packed(settings.get<std::string>("kernel.params", ""));
  for (std::string name; std::getline(packed, name, '\0');) {
    std::getline(packed, table.values[name], '\0');
  }
  return table;
}

/// The library is never unloaded. Sets `table.problem` if it cannot be used.
ErasedKernel make_from_library(const Settings& settings, ParamTable& table) {
  const auto path = settings.get<std::string>("kernel.library", "");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    table.problem = std::string("it cannot be loaded: ") + dlerror();
  } else if (void* entry = dlsym(library, "headrace_make_kernel")) {
    return reinterpret_cast<decltype(&make_kernel)>(entry)(Params(table));
  } else {
    table.problem =
        "it must include <headrace/kernel.hpp>, and define headrace::Kernel make_kernel(const "
        "headrace::Params&) outside any namespace; or, as an application, have a line that begins "
        "with HEADRACE_WORKLOAD";
  }
  throw std::invalid_argument(table.problem);
}

/// A kernel has its own copy of the library, and with it of the allocators' state. So its nodes
/// send only to one of ours.
OperatorFactory ending_in_our_node(OperatorFactory factory) {
  if (!factory) return {};
  return [factory = std::move(factory)](const WindowTask& task) {
    return combine(factory(task), std::make_unique<Node>());
  };
}

}  // namespace

ErasedKernel load_kernel(const Settings& settings) {
  ParamTable table = params_in(settings);
  ErasedKernel kernel = make_from_library(settings, table);
  for (const auto stage :
       {&WindowFunction::single, &WindowFunction::first, &WindowFunction::second}) {
    kernel.function.*stage = ending_in_our_node(std::move(kernel.function.*stage));
  }
  return kernel;
}

KernelFacts examine_kernel(const Settings& settings) {
  ParamTable table = params_in(settings);
  KernelFacts facts;
  try {
    const ErasedKernel kernel = make_from_library(settings, table);
    facts.columns = kernel.tuple->size / sizeof(double);
    facts.splits = static_cast<bool>(kernel.function.first);
  } catch (const std::invalid_argument& error) {
    if (table.problem != error.what()) throw;
    facts.refusal = table.problem;
  }
  facts.params.assign(table.asked.begin(), table.asked.end());
  return facts;
}

}  // namespace headrace::detail
