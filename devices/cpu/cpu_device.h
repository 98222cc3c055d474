#pragma once

#include <cstdint>
#include <memory>

#include "devices/cpu/thread_pool.h"
#include "devices/device.h"

namespace stitchjit::devices::cpu {

class Launcher;

std::shared_ptr<Device> CreateDevice(int number, int threads, std::shared_ptr<Telemetry> telemetry);

// The device must be a CPU.
ThreadPool& PoolOf(Device& device);
const Launcher& LauncherOf(Device& device);

}  // namespace stitchjit::devices::cpu
