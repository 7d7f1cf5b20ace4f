#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "headrace/platform/clock.hpp"

namespace headrace::launcher {

struct Request {
  int control = -1;
  double timeout_s = 0;
  std::string preload;
  std::vector<std::string> environment;  ///< NAME=VALUE, for the program alone
  std::vector<int> cpus;                 ///< none leaves the program the launcher's own
  std::optional<std::string> sysfs;      ///< where energy is read; nothing turns the meters off
  detail::Nanos interval = 10 * detail::kMillisecond;
  std::string events;
  std::optional<double> grace_s;  ///< for a server: how long it may take to stop
  std::optional<pid_t> service;   ///< the launcher of a server that the program uses
  std::string service_preload;
  char** command = nullptr;
};

}  // namespace headrace::launcher
