// A context's devices. Its CPUs are there from the start. A vendor's driver is slow to load and
// does not survive a fork, so its devices are added only once one of them is asked for.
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

namespace stitchjit::capture {

class Context;
class PlanCache;

// A device as one context uses it.
struct Place {
  Context* context;
  int number;  // In the order of adding.
  std::shared_ptr<devices::Device> device;
  std::unique_ptr<devices::Planner> planner;
  std::unique_ptr<PlanCache> plans;
};

using PlannerFactory =
    std::function<std::unique_ptr<devices::Planner>(const Settings&, const devices::Device&)>;

// Thread-safe. Call what may load a driver without the context's lock.
class Places {
 public:
  Places(Context& context, PlannerFactory make_planner);
  ~Places();

  // Those added so far.
  absl::Span<const std::unique_ptr<Place>> added() const {
    return {places_.data(), count_.load(std::memory_order_acquire)};
  }
  Place& host() const { return *places_[0]; }

  // These may load drivers. A name such as "cuda" stands for the first of its kind.
  Place& Find(const std::string& name);
  // The CPUs, then the GPUs by kind.
  std::vector<Place*> All();
  // A line for each device, and for each driver or device that cannot be used, with the reason.
  std::string Describe();

  // On each device, now and to come.
  void SetMemoryLimit(int64_t bytes);

 private:
  static constexpr size_t kCapacity = 256;

  // What one kind of driver has turned out to offer.
  struct Vendor {
    std::atomic<bool> asked = false;
    std::string obstacle;
    devices::gpu::Drivers drivers;
  };

  std::unique_ptr<Place> Make(std::shared_ptr<devices::Device> device) const;
  void Add(std::unique_ptr<Place> place);
  const Vendor& Ask(devices::gpu::Kind kind);
  Place* Named(const std::string& name) const;

  Context& context_;
  PlannerFactory make_planner_;
  std::array<std::unique_ptr<Place>, kCapacity> places_;
  std::atomic<size_t> count_ = 0;
  std::array<Vendor, std::size(devices::gpu::kKindNames)> vendors_;
  int64_t memory_limit_ = devices::Allocator::Usage().limit;
};

}  // namespace stitchjit::capture
