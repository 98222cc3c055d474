// Primitives that run code which we do not generate.
#pragma once

#include "ir/primitives/rules.h"

namespace stitchjit::ir {

// The first operand is an input that holds the call. The others are dense arrays of any dtype and
// shape.
struct Custom {
  void Verify(const Verifier&) const {}
  void RelateSizes(const SizeRelations&) const {}
};

}  // namespace stitchjit::ir
