// Splits a group of statements into a kernel, which has no sizes, and a call, which passes them.
#pragma once

#include <variant>
#include <vector>

#include "optimizer/facts/device_facts.h"
#include "optimizer/facts/size_class.h"
#include "optimizer/fusion/fuse.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

struct BuiltKernel {
  Kernel kernel;
  KernelCall call;
  std::vector<CopyStep> copies;  // Run first. Each copies the base of an in-place write.
};

using BuiltGroup = std::variant<BuiltKernel, RoutineStep>;

// Sets the tiles and panels of a matmul on a CPU.
void ChooseTiles(const DeviceFacts& device, DType dtype, Contraction& contraction);

BuiltGroup BuildGroup(const Group& group, const std::vector<bool>& stored, LoopBodies& bodies,
                      const DeviceFacts& device, SizeClass& size_class);

}  // namespace stitchjit::optimizer
