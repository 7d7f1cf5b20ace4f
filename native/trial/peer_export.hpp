#pragma once

// Code that needs an optional library is compiled on first use, by peers/libraries.toml.

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "trial/settings.hpp"

namespace headrace::detail {

/// The variable `name` of the file that was compiled for this trial. That is never unloaded, since
/// a library's threads may outlive the trial.
template <class T>
const T& peer_export(const Settings& settings, const std::string& name) {
  const auto path = settings.find<std::string>("peer.library");
  if (!path) throw std::invalid_argument("peer.library must name the file that has " + name);
  void* library = dlopen(path->c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* found = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
  if (found == nullptr) throw std::runtime_error("the compiled peer has no " + name);
  return *static_cast<const T*>(found);
}

}  // namespace headrace::detail
