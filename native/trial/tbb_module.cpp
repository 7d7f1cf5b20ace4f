#include "trial/tbb_module.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <stdexcept>

namespace headrace::detail {
namespace {

constexpr const char* kFileName = "libheadrace-tbb.so";

/// Of the file that holds this code, with its final slash.
std::string own_folder() {
  Dl_info own{};
  const std::string file = dladdr(kFileName, &own) != 0 ? own.dli_fname : "";
  return file.substr(0, file.rfind('/') + 1);
}

/// It is never unloaded, since TBB's threads may outlive a trial.
struct Loaded {
  Loaded() {
    const std::string folder = own_folder();
    const std::string path = folder + kFileName;
    if (access(path.c_str(), F_OK) != 0) {
      obstacle = "headrace was built without it";
      return;
    }
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      module = static_cast<const TbbModule*>(dlsym(handle, "headrace_tbb_module"));
    }
    if (module != nullptr) return;
    obstacle = dlerror();
    // The reason goes into results, which hold no local path.
    if (const std::size_t slash = obstacle.rfind('/'); slash != std::string::npos) {
      obstacle.erase(0, slash + 1);
    }
  }

  const TbbModule* module = nullptr;
  std::string obstacle;
};

const Loaded& loaded() {
  static const Loaded once;
  return once;
}

}  // namespace

const std::string& tbb_obstacle() { return loaded().obstacle; }

const TbbModule& tbb_module() {
  if (loaded().module != nullptr) return *loaded().module;
  throw std::runtime_error("oneTBB cannot be used: " + tbb_obstacle());
}

}  // namespace headrace::detail
