#include "capture/places.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "capture/context.h"
#include "capture/plan_cache.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cuda/cuda.h"
#include "devices/gpu/gpu_device.h"
#include "devices/hip/hip.h"
#include "devices/opencl/opencl.h"

namespace stitchjit::capture {
namespace {

using devices::gpu::Kind;
using devices::gpu::kKindNames;

constexpr Kind kKinds[] = {Kind::kCuda, Kind::kHip, Kind::kOpenCl};

devices::gpu::Drivers FindDrivers(Kind kind, const Settings& settings) {
  if (kind == Kind::kCuda) return devices::cuda::FindDevices(settings.cublas);
  return kind == Kind::kHip ? devices::hip::FindDevices() : devices::opencl::FindDevices();
}

int64_t AtOnceElements(Tiers tiers) {
  return tiers == Tiers::kAuto ? kAtOnceElements : tiers == Tiers::kAtOnce ? ir::kMaxElements : 0;
}

}  // namespace

Places::Places(Context& context, PlannerFactory make_planner,
               const devices::one_op::Kernels* one_op_kernels)
    : context_(context), make_planner_(std::move(make_planner)) {
  const Settings& settings = context.settings();
  for (int number = 0; number < settings.cpu_devices; ++number) {
    const int threads =
        std::max((settings.threads + settings.cpu_devices - 1 - number) / settings.cpu_devices, 1);
    auto place = Make(devices::cpu::CreateDevice(number, threads, context.shared_telemetry()));
    // The checking mode compares plans with the reference, and so plans everything.
    if (one_op_kernels != nullptr && settings.tiers != Tiers::kFused && !settings.check) {
      place->one_op_kernels = one_op_kernels;
      place->at_once_elements = AtOnceElements(settings.tiers);
    }
    Add(std::move(place));
  }
}

Places::~Places() = default;

std::unique_ptr<Place> Places::Make(std::shared_ptr<devices::Device> device) const {
  auto planner = make_planner_(context_.settings(), *device);
  return std::make_unique<Place>(Place{&context_, 0, std::move(device), std::move(planner),
                                       std::make_unique<PlanCache>(context_.shared_telemetry())});
}

void Places::Add(std::unique_ptr<Place> place) {
  if (count_ == kCapacity) Fail(ErrorCode::kDevice, "there are more than ", kCapacity, " devices");
  place->number = static_cast<int>(count_);
  place->device->allocator().SetLimit(memory_limit_);
  places_[count_] = std::move(place);
  ++count_;
}

// A new device registers for forks, which must be done with no lock held. So threads may race to
// create the devices, and the first thread to finish wins.
const Places::Vendor& Places::Probe(Kind kind) {
  Vendor& vendor = vendors_[static_cast<int>(kind)];
  if (vendor.probed) return vendor;
  devices::gpu::Drivers drivers;
  std::string obstacle;
  try {
    drivers = FindDrivers(kind, context_.settings());
    if (drivers.empty()) obstacle = "its driver has no device";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kMemory) throw;
    obstacle = error.what();
  }
  std::vector<std::unique_ptr<Place>> made;
  for (const auto& driver : drivers) {
    if (!driver->description().obstacle.empty()) continue;
    made.push_back(Make(devices::gpu::CreateDevice(driver, context_.settings().threads,
                                                   context_.shared_telemetry())));
  }
  const std::lock_guard lock(context_.lock());
  if (vendor.probed) return vendor;
  for (auto& place : made) Add(std::move(place));
  vendor.obstacle = std::move(obstacle);
  vendor.drivers = std::move(drivers);
  vendor.probed = true;
  return vendor;
}

Place* Places::Named(const std::string& name) const {
  for (const auto& place : added()) {
    if (place->device->name() == name) return place.get();
  }
  return nullptr;
}

Place& Places::Find(const std::string& name) {
  if (Place* const known = Named(name)) return *known;
  const std::string missing = absl::StrCat("there is no device \"", absl::CHexEscape(name), "\": ");
  const size_t colon = name.find(':');
  const std::string kind = name.substr(0, colon);
  const auto* const vendor_name = std::ranges::find(kKindNames, kind);
  size_t number = 0;
  if ((kind != "cpu" && vendor_name == std::end(kKindNames)) ||
      (colon != std::string::npos && !absl::SimpleAtoi(name.substr(colon + 1), &number))) {
    Fail(ErrorCode::kValue, missing,
         "a name must be cpu, cuda, hip or opencl, with a number as in cuda:0");
  }
  if (kind == "cpu") {
    if (std::cmp_less(number, context_.settings().cpu_devices)) return *places_[number];
    Fail(ErrorCode::kValue, missing, "STITCHJIT_CPU_DEVICES is ", context_.settings().cpu_devices);
  }
  const Vendor& vendor = Probe(kKinds[vendor_name - kKindNames]);
  if (!vendor.obstacle.empty()) Fail(ErrorCode::kValue, missing, vendor.obstacle);
  if (number >= vendor.drivers.size())
    Fail(ErrorCode::kValue, missing, "the last is ", vendor.drivers.back()->description().name());
  const devices::gpu::Description& found = vendor.drivers[number]->description();
  if (!found.obstacle.empty()) Fail(ErrorCode::kValue, missing, found.obstacle);
  return *Named(found.name());
}

std::vector<Place*> Places::All() {
  std::vector<Place*> all;
  for (const auto& cpu : added().first(context_.settings().cpu_devices)) all.push_back(cpu.get());
  for (const Kind kind : kKinds) {
    for (const auto& driver : Probe(kind).drivers) {
      if (Place* const place = Named(driver->description().name())) all.push_back(place);
    }
  }
  return all;
}

std::string Places::Describe() {
  std::string text;
  const auto line = [&](const std::string& name, const std::string& facts) {
    std::string column(name);
    column.resize(std::max<size_t>(column.size(), 9), ' ');
    absl::StrAppend(&text, column, " ", facts, "\n");
  };
  for (const auto& cpu : added().first(context_.settings().cpu_devices)) {
    const int threads = cpu->device->workers();
    line(cpu->device->name(), absl::StrCat(threads, threads == 1 ? " thread" : " threads"));
  }
  for (const Kind kind : kKinds) {
    const Vendor& vendor = Probe(kind);
    if (!vendor.obstacle.empty())
      line(kKindNames[static_cast<int>(kind)], "unavailable: " + vendor.obstacle);
    for (const auto& driver : vendor.drivers) {
      const devices::gpu::Description& found = driver->description();
      const int64_t tenths = (10 * found.memory_bytes + (1 << 29)) >> 30;
      const std::string facts = absl::StrCat(found.model, ", ", found.architecture, ", ",
                                             tenths / 10, ".", tenths % 10, " GiB");
      line(found.name(), found.obstacle.empty()
                             ? facts
                             : absl::StrCat("unavailable: ", found.obstacle, " (", facts, ")"));
    }
  }
  return text;
}

void Places::SetMemoryLimit(int64_t bytes) {
  const std::lock_guard lock(context_.lock());
  memory_limit_ = bytes;
  for (const auto& place : added()) place->device->allocator().SetLimit(bytes);
}

Place& HostOf(Place& place) {
  return place.device->driver() ? place.context->places().host() : place;
}

}  // namespace stitchjit::capture
