// Makes tensors from the host's memory.
#pragma once

#include <memory>
#include <optional>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// Copies an array, aligned or not. Strides count elements; without them the array is dense.
Tensor FromHost(Place& place, ir::DType dtype, ir::Integers shape, const void* data,
                std::optional<ir::Integers> strides = std::nullopt);

// Takes over a dense, real array in a buffer of HostOf(place).
Tensor FromHostBuffer(Place& place, ir::DType dtype, ir::Integers shape,
                      const devices::BufferRef& buffer);
// Lets a new, unshared tensor move to the device of the tensors that it is combined with.
Tensor Uncommitted(Tensor fresh);

// As Borrow, except that a GPU takes a copy.
Tensor BorrowFromHost(Place& place, ir::DType dtype, ir::Integers shape,
                      std::optional<ir::Integers> strides, const void* data,
                      std::shared_ptr<const void> lender, bool is_constant = false);
// Wraps foreign memory on the device without a copy, and never writes to it. `lender` is kept for
// as long as the memory is in use.
Tensor Borrow(Place& place, ir::DType dtype, ir::Integers shape,
              std::optional<ir::Integers> strides, const void* data,
              std::shared_ptr<const void> lender, bool is_constant = false);

bool IsBorrowed(const Tensor& x);
// Returns x, or a finished copy if x is or views borrowed memory.
Tensor Unborrowed(const Tensor& x);

}  // namespace stitchjit::capture
