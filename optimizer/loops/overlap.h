// Whether a kernel may read the array that it writes in place.
#pragma once

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"
#include "optimizer/loops/loop_body.h"

namespace stitchjit::optimizer {

// Whether every read of the base of `write` by the `members` of one kernel is safe while that
// statement overwrites the base. A read is safe if each iteration reads exactly the element that
// it writes (the read is aligned), or if no element that is read is written (it is disjoint). A
// true answer is guarded.
bool CanReadInPlace(LoopBodies& bodies, const Space& space, absl::Span<const StatementId> members,
                    StatementId write, SizeClass& size_class);

}  // namespace stitchjit::optimizer
