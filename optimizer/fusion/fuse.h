// Stitching: gathers statements into kernels.
//
// Statements share a kernel when they fit one space of rows and columns, and each uses the others'
// values only at its own element or row. That one rule covers elementwise chains, softmax and the
// norms with all their producers and consumers, row and column reductions together, and matmul
// epilogues. Nothing here knows any of them by name.
#pragma once

#include <vector>

#include "optimizer/loops/formula.h"

namespace stitchjit::optimizer {

struct Group {
  std::vector<StatementId> members;  // In order.
  Space space;
  std::vector<int32_t> successors = {};  // The groups that must wait for this one.
};

// A value that passes between kernels through memory, and why.
struct Boundary {
  ir::NodeId producer, consumer;
  const char* reason;
};

struct Fusion {
  std::vector<Group> groups;
  std::vector<Boundary> boundaries;
  std::vector<bool> stored;  // For each array: whether it reaches memory.
};

Fusion Fuse(Formulas& formulas, const DeviceFacts& device, SizeClass& size_class);

}  // namespace stitchjit::optimizer
