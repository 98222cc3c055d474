// Copies, and the choice of the device that a tensor is on.
#pragma once

#include "capture/ops/public/copies.h"

namespace stitchjit::capture {

// Unlike ToDevice, this makes no copy if x is there already.
inline Tensor On(Place& place, const Tensor& x) {
  return &x.place() == &place ? x : ToDevice(x, place);
}

// Moves x to the device of `leader`, unless the user chose a device for x. A composed op calls
// this before it makes any tensor on x's device, since that would commit x to the device.
Tensor Joining(const Tensor& x, const Tensor& leader);

}  // namespace stitchjit::capture
