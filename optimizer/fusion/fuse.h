// Stitching: groups statements into kernels.
//
// Statements share a kernel if they fit one space of rows and columns, and each reads the others'
// values only at its own element or its own row. That one rule covers elementwise chains, softmax
// and the norms with their producers and consumers, row and column reductions together, and matmul
// epilogues. No pattern is matched by name.
#pragma once

#include <vector>

#include "optimizer/loops/loop_body.h"

namespace stitchjit::optimizer {

struct Group {
  Members members;  // In order.
  Space space;
  std::vector<int32_t> successors = {};  // The groups that must wait for this one.
};

// A value that passes between kernels through memory, and why.
struct Boundary {
  ir::NodeId producer, consumer;
  const char* reason;
};

struct Fusion {
  std::vector<Group> groups = {};
  std::vector<Boundary> boundaries = {};
  std::vector<bool> stored;  // For each array: whether it is written to memory.
};

Fusion Fuse(LoopBodies& bodies, const DeviceFacts& device, SizeClass& size_class);

}  // namespace stitchjit::optimizer
