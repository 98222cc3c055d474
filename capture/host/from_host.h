// Makes tensors of the host's memory.
#pragma once

#include <memory>
#include <optional>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// Copies an array, aligned or not. Strides count elements; without them the array is dense.
Tensor FromHost(Place& place, ir::DType dtype, ir::Integers shape, const void* data,
                std::optional<ir::Integers> strides = std::nullopt);

// The CPU in whose memory the values of a place pass to and from the host.
Place& HostOf(Place& place);
// Takes over a dense, real array in a buffer of that CPU's.
Tensor FromHostBuffer(Place& place, ir::DType dtype, ir::Integers shape,
                      const devices::BufferRef& buffer);
// Lets a tensor that nobody else has yet move to the device of those that it meets.
Tensor Following(Tensor fresh);

// As Borrow, except that a GPU takes a copy.
Tensor BorrowFromHost(Place& place, ir::DType dtype, ir::Integers shape,
                      std::optional<ir::Integers> strides, const void* data,
                      std::shared_ptr<const void> lender, bool is_constant = false);
// Reads another's memory, on the device, in place for as long as it keeps `lender`, and never
// writes it.
Tensor Borrow(Place& place, ir::DType dtype, ir::Integers shape,
              std::optional<ir::Integers> strides, const void* data,
              std::shared_ptr<const void> lender, bool is_constant = false);

bool IsBorrowed(const Tensor& x);
// x, or if it shows borrowed memory, a copy that has been made.
Tensor Unborrowed(const Tensor& x);

}  // namespace stitchjit::capture
