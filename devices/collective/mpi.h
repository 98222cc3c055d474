// The group of all the processes that mpirun started.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "devices/telemetry.h"

namespace stitchjit::devices::collective {

class Member;

struct MpiSettings {
  std::string plugin;  // A file, "off", or empty for the plug-in installed beside this library.
  std::chrono::seconds timeout;  // For one step.
};

// Null if this process is alone. Otherwise waits until every process has called it. The first call
// loads the plug-in, and starts MPI unless the host has.
std::shared_ptr<Member> JoinMpi(const MpiSettings& settings,
                                const std::shared_ptr<Telemetry>& telemetry);

}  // namespace stitchjit::devices::collective
