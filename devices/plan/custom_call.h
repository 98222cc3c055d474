#pragma once

#include <cstddef>

#include "absl/types/span.h"
#include "devices/device.h"

namespace stitchjit::devices {

// One recorded call of code that the library did not generate. It reaches a replay as an input,
// whose buffer's data is this object. So a plan serves any op, and keeps none alive.
class CustomCall {
 public:
  virtual ~CustomCall() = default;
  // Fills the result, or on a GPU queues the work that will. What it throws fails only that.
  virtual void Run(Device& device, absl::Span<std::byte* const> operands,
                   std::byte* result) const = 0;
  // Whether it is known to cost little more than touching its arrays.
  virtual bool IsBrief() const = 0;
};

}  // namespace stitchjit::devices
