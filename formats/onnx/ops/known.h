// Arithmetic on values. The host computes a result itself if it knows the operands' elements, and
// gets the same bits as a kernel would.
//
// No known value has a shape that depends on the sizes of a program's inputs. Otherwise small
// inputs would take a different path through the program than large ones, and so need other
// kernels.
#pragma once

#include "capture/program/value.h"

namespace stitchjit::formats::onnx {

using capture::Known;
using capture::Tensor;
using capture::Value;
using ir::DType;
using ir::Op;

// Whether a value of this shape may be known.
bool IsSmall(ir::Integers shape);

Value Scalar(ir::Scalar number);
Value Scalar(DType dtype, int64_t number);

// An elementwise primitive.
Value Compute(capture::Place& place, Op op, const Value& x);
Value Compute(capture::Place& place, Op op, const Value& a, const Value& b);
Value Choose(capture::Place& place, const Value& condition, const Value& yes, const Value& no);
Value Converted(capture::Place& place, const Value& x, DType dtype);

// As Reshape and BroadcastTo. A broadcast stays known only if the shape `is_fixed`.
Value Reshaped(capture::Place& place, const Value& x, ir::Integers shape);
Value Broadcast(capture::Place& place, const Value& x, ir::Integers shape, bool is_fixed);

// The elements of a strided view of x. The view must lie within x.
Known Strided(const Known& x, ir::Integers shape, ir::Integers strides, int64_t offset);

}  // namespace stitchjit::formats::onnx
