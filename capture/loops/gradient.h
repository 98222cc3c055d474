// Puts loops on the tape. The gradient of a loop is another loop, which takes the turns in reverse.
// Each of its turns repeats as much of the body as the derivative needs, from that turn's carries,
// which the first loop has stacked.
#pragma once

#include "capture/loops/loop.h"

namespace stitchjit::capture {

// Whether the loop's results depend on a value that needs a gradient.
bool IsOnTape(const Loop& loop);

// As RecordLoopRoutine, for a loop with no condition. Gradients reach the initial carries, the
// scanned arrays, and the values that the body reads from outside.
std::vector<Tensor> RecordLoop(Loop loop);

}  // namespace stitchjit::capture
