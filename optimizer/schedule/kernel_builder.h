// Parts a group of statements into the structure of a kernel and the arguments of one call.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/device_facts.h"
#include "optimizer/fusion/fuse.h"
#include "optimizer/schedule/schedule.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

struct BuiltKernel {
  std::optional<Kernel> kernel;  // Absent for a library's product or a custom op.
  Call call;
  std::vector<Call> copies = {};  // They come first, and start its writes from their bases.
};

BuiltKernel BuildKernel(const Group& group, const std::vector<bool>& stored, Formulas& formulas,
                        const DeviceFacts& device, SizeClass& size_class);

}  // namespace stitchjit::optimizer
