#pragma once

#include "capture/program/code.h"

namespace stitchjit::capture {

// Replaces the body's calls that depend on no input by their results, and starts computing those.
// Views, which cost nothing, are not folded. Nor are results larger than the constants that they
// are made from. The code's operators must be bound.
void FoldConstants(Code& code, Place& place);

}  // namespace stitchjit::capture
