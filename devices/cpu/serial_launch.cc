#include "devices/cpu/serial_launch.h"

#include "devices/cpu/cpu_device.h"
#include "devices/cpu/launcher.h"

namespace stitchjit::devices::cpu {

SerialLaunch::SerialLaunch(Device& device, const Launch& launch, void* entry,
                           const ReplayFrame& frame, int64_t runs)
    : launch_(launch), entry_(entry), runs_(runs) {
  for (const Launch::Dispatch& dispatch : launch.dispatches)
    panels_.push_back(LauncherOf(device).CachedPanels(launch, dispatch, entry_, frame, runs));
}

void SerialLaunch::Run(const ReplayFrame& frame) const {
  const BufferRef* panels = panels_.data();
  for (const Launch::Dispatch& dispatch : launch_.dispatches) {
    const Tile whole{&dispatch, 0, frame.registers[dispatch.blocks], 0,
                     frame.registers[dispatch.columns]};
    RunTile(entry_, ArgumentsOf(dispatch, frame.registers), whole, frame.scratch,
            *panels ? (*panels)->data() : nullptr);
    ++panels;
  }
}

void SerialLaunch::RunTimed(const ReplayFrame& frame) {
  if (!launch_.tuner || launch_.tuner->settled()) return Run(frame);
  const auto start = Telemetry::Clock::now();
  Run(frame);
  launch_.tuner->Report(runs_ * std::chrono::nanoseconds(Telemetry::Clock::now() - start).count());
}

}  // namespace stitchjit::devices::cpu
