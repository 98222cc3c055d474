// Arithmetic on values, which the host does itself if it knows their elements. The bits are those
// that a kernel would give.
//
// No known value has a shape that depends on the sizes of a program's inputs. If one did, small
// inputs would take another way through the program than large ones, and so need other kernels.
#pragma once

#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {

// Whether a value of this shape may be known.
bool IsSmall(ir::Integers shape);

Value Scalar(ir::Scalar number);
Value Scalar(DType dtype, int64_t number);

// An elementwise primitive.
Value Compute(capture::Place& place, Op op, const Value& x);
Value Compute(capture::Place& place, Op op, const Value& a, const Value& b);
Value Choose(capture::Place& place, const Value& condition, const Value& yes, const Value& no);
Value Converted(capture::Place& place, const Value& x, DType dtype);

// As Reshape and BroadcastTo. The second stays known only if the shape `is_fixed`.
Value Reshaped(capture::Place& place, const Value& x, ir::Integers shape);
Value Broadcast(capture::Place& place, const Value& x, ir::Integers shape, bool is_fixed);

// The elements that a view of x would show. They must all be in it.
Known Strided(const Known& x, ir::Integers shape, ir::Integers strides, int64_t offset);

// Widens `shape` to what it and `other` broadcast to. False if they do not.
bool BroadcastWith(ir::Shape& shape, ir::Integers other);

}  // namespace stitchjit::formats::onnx
