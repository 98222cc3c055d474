// A context's devices. The CPUs exist from the start. A vendor's driver is slow to load and does
// not survive a fork, so its devices are added only on first use.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "capture/settings.h"
#include "devices/device.h"
#include "devices/plan/planner.h"

namespace stitchjit::devices::one_op {
class Kernels;
}

namespace stitchjit::capture {

class Context;
class PlanCache;

// An op on at most this many elements runs at once. Above it, fusion gains more than a sync costs.
inline constexpr int64_t kAtOnceElements = 4096;
// A reduction may read more. Its operand is computed already, so there is little to fuse it with.
inline constexpr int64_t kAtOnceReduced = 32768;

// A device, with one context's planner and plan cache for it.
struct Place {
  Context* context;
  int number;  // Its index in Places::added().
  std::shared_ptr<devices::Device> device;
  std::shared_ptr<devices::Planner> planner;
  std::unique_ptr<PlanCache> plans;
  const devices::one_op::Kernels* one_op_kernels = nullptr;  // Null if all work is planned.
  int64_t at_once_elements = 0;                              // 0 if no op runs at once.
};

using PlannerFactory =
    std::function<std::unique_ptr<devices::Planner>(const Settings&, const devices::Device&)>;

// Thread-safe. Do not hold the context's lock while calling a method that may load a driver.
class Places {
 public:
  Places(Context& context, PlannerFactory make_planner,
         const devices::one_op::Kernels* one_op_kernels);
  ~Places();

  absl::Span<const std::unique_ptr<Place>> added() const {
    return {places_.data(), count_.load(std::memory_order_acquire)};
  }
  Place& host() const { return *places_[0]; }

  // The next three may load drivers. The name "cuda" stands for "cuda:0".
  Place& Find(const std::string& name);
  // The CPUs, then the GPUs by kind.
  std::vector<Place*> All();
  // A line for each device, and for each driver or device that cannot be used, with the reason.
  std::string Describe();

  // Applies to each device, including devices added later.
  void SetMemoryLimit(int64_t bytes);

 private:
  static constexpr size_t kCapacity = 256;

  // The result of probing for one vendor's driver.
  struct Vendor {
    std::atomic<bool> probed = false;
    std::string obstacle;
    devices::gpu::Drivers drivers;
  };

  std::unique_ptr<Place> Make(std::shared_ptr<devices::Device> device) const;
  void Add(std::unique_ptr<Place> place);
  const Vendor& Probe(devices::gpu::Kind kind);
  Place* Named(const std::string& name) const;

  Context& context_;
  PlannerFactory make_planner_;
  std::array<std::unique_ptr<Place>, kCapacity> places_;
  std::atomic<size_t> count_ = 0;
  std::array<Vendor, std::size(devices::gpu::kKindNames)> vendors_;
  int64_t memory_limit_ = devices::Allocator::Usage().limit;
};

// The CPU through whose memory a place's values pass to and from the host.
Place& HostOf(Place& place);

}  // namespace stitchjit::capture
