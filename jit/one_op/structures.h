// The one-op kernels in the kernel IR. devices/one_op/kernels.h describes their arguments.
#pragma once

#include <vector>

#include "devices/one_op/kernels.h"
#include "optimizer/facts/device_facts.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit::one_op {

struct Structure {
  devices::one_op::Key key;
  optimizer::Kernel kernel;
  int64_t rows_per_block = 0;
};

std::vector<Structure> AllStructures(const optimizer::DeviceFacts& device);

}  // namespace stitchjit::jit::one_op
