// Public ops that only pass their arguments on to a more general function.
#include <utility>

#include "capture/ops/convolution.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/image.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/convolution.h"
#include "capture/ops/public/creation.h"
#include "capture/ops/public/gradients.h"
#include "capture/ops/public/image.h"
#include "capture/ops/public/indexing.h"
#include "capture/ops/public/nn.h"
#include "capture/ops/public/random.h"
#include "capture/ops/public/reductions.h"
#include "capture/ops/public/sorting.h"
#include "capture/ops/public/ufuncs.h"
#include "capture/ops/random.h"
#include "capture/ops/reductions.h"
#include "capture/training/optimizers.h"

namespace stitchjit::capture {

using ir::DType;
using ir::Op;

//@ creation
Tensor Zeros(Place& device, DType dtype, ir::Integers shape) {
  return Full(device, 0, dtype, shape);
}
Tensor Ones(Place& device, DType dtype, ir::Integers shape) {
  return Full(device, 1, dtype, shape);
}
Tensor Full(Place& device, DType dtype, ir::Integers shape, const Tensor& value) {
  return Full(device, value, dtype, shape);
}
Tensor ZerosLike(const Tensor& x) { return FullLike(x, 0); }
Tensor OnesLike(const Tensor& x) { return FullLike(x, 1); }

//@ elementwise
Tensor Greater(Tensor a, Tensor b) { return Binary(Op::kLess, std::move(b), std::move(a)); }
Tensor GreaterEqual(Tensor a, Tensor b) {
  return Binary(Op::kLessEqual, std::move(b), std::move(a));
}

Tensor LogicalNot(const Tensor& x) { return ~Truth(x); }
Tensor LogicalAnd(Tensor a, Tensor b) { return Truth(std::move(a)) & Truth(std::move(b)); }
Tensor LogicalOr(Tensor a, Tensor b) { return Truth(std::move(a)) | Truth(std::move(b)); }
Tensor LogicalXor(Tensor a, Tensor b) {
  return Binary(Op::kXor, Truth(std::move(a)), Truth(std::move(b)));
}

//@ indexing_private
// Empty `axes` are the first ones, and empty `steps` are 1.
absl::InlinedVector<Range, 4> ToRanges(ir::Integers axes, ir::Integers starts, ir::Integers stops,
                                       ir::Integers steps) {
  absl::InlinedVector<Range, 4> ranges;
  for (int64_t i = 0; i < std::ssize(starts); ++i)
    ranges.push_back(
        {axes.empty() ? i : axes[i], starts[i], stops[i], steps.empty() ? 1 : steps[i]});
  return ranges;
}

//@ indexing
Tensor Slice(Tensor x, ir::Integers axes, ir::Integers starts, ir::Integers stops,
             ir::Integers steps) {
  return Slice(std::move(x), ToRanges(axes, starts, stops, steps));
}

Tensor SliceUpdate(const Tensor& x, ir::Integers axes, ir::Integers starts, ir::Integers stops,
                   ir::Integers steps, const Tensor& values) {
  return SliceUpdate(x, ToRanges(axes, starts, stops, steps), values);
}

Tensor Put(const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  return Put(Op::kScatter, x, indices, values, axis);
}

Tensor PutAlongAxis(const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  return PutAlongAxis(Op::kScatter, x, indices, values, axis);
}

Tensor AddAt(const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  return Put(Op::kScatterAdd, x, indices, values, axis);
}

Tensor AddAlongAxis(const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  return PutAlongAxis(Op::kScatterAdd, x, indices, values, axis);
}

//@ reductions
Tensor Sum(const Tensor& x, Axes axes, std::optional<DType> dtype, bool keepdims) {
  return Reduce(Op::kSum, ForSumming(x, dtype), axes, keepdims);
}

Tensor Prod(const Tensor& x, Axes axes, std::optional<DType> dtype, bool keepdims) {
  return Reduce(Op::kProd, ForSumming(x, dtype), axes, keepdims);
}

Tensor Max(const Tensor& x, Axes axes, bool keepdims) {
  return Reduce(Op::kMax, x, axes, keepdims);
}
Tensor Min(const Tensor& x, Axes axes, bool keepdims) {
  return Reduce(Op::kMin, x, axes, keepdims);
}

Tensor ArgMax(const Tensor& x, std::optional<int64_t> axis, bool keepdims) {
  return ArgExtreme(Op::kMax, x, axis, keepdims);
}

Tensor ArgMin(const Tensor& x, std::optional<int64_t> axis, bool keepdims) {
  return ArgExtreme(Op::kMin, x, axis, keepdims);
}

Tensor CumulativeSum(const Tensor& x, int64_t axis, std::optional<DType> dtype,
                     bool include_initial) {
  return Scan(Op::kCumulativeSum, ForSumming(x, dtype), axis, include_initial);
}

Tensor CumulativeProd(const Tensor& x, int64_t axis, std::optional<DType> dtype,
                      bool include_initial) {
  return Scan(Op::kCumulativeProd, ForSumming(x, dtype), axis, include_initial);
}

//@ convolution_private
// The strides of a pool default to the sizes of its window.
Sliding ForPooling(ir::Integers sizes, Sliding sliding, bool round_up) {
  if (sliding.strides.empty()) sliding.strides.assign(sizes.begin(), sizes.end());
  sliding.round_up = round_up;
  return sliding;
}

//@ convolution
Tensor MaxPool(const Tensor& x, ir::Integers sizes, const Sliding& sliding, bool round_up) {
  return MaxPool(x, sizes, ForPooling(sizes, sliding, round_up));
}

Tensor AveragePool(const Tensor& x, ir::Integers sizes, const Sliding& sliding, bool round_up,
                   bool count_padding) {
  return AveragePool(x, sizes, ForPooling(sizes, sliding, round_up), count_padding);
}

//@ temporary
Tensor Arange(Place& device, DType dtype, int64_t start, int64_t stop, int64_t step) {
  return Arange(device, start, stop, step, dtype);
}
Tensor ArangeReal(Place& device, DType dtype, double start, double stop, double step) {
  return ArangeReal(device, start, stop, step, dtype);
}
Tensor Linspace(Place& device, DType dtype, double start, double stop, int64_t count,
                bool endpoint) {
  return Linspace(device, start, stop, count, endpoint, dtype);
}
Tensor Eye(Place& device, DType dtype, int64_t rows, int64_t columns, int64_t k) {
  return Eye(device, rows, columns, k, dtype);
}
Tensor RandomUniform(Place& device, DType dtype, ir::Integers shape, Generator& generator) {
  return RandomUniform(device, generator, dtype, shape);
}
Tensor RandomNormal(Place& device, DType dtype, ir::Integers shape, Generator& generator) {
  return RandomNormal(device, generator, dtype, shape);
}
Tensor RandomIntegers(Place& device, DType dtype, ir::Integers shape, Generator& generator,
                      int64_t low, int64_t high) {
  return RandomIntegers(device, generator, low, high, dtype, shape);
}
Tensor Dropout(const Tensor& x, double rate, Generator& generator) {
  return Dropout(x, generator, rate);
}
Tensor Resize(const Tensor& image, int64_t height, int64_t width, Interpolation method) {
  return Resize(image, height, width, static_cast<ResizeMethod>(method));
}
Tensor ArgTopK(const Tensor& x, int64_t k, int64_t axis, bool largest);
Selection TopK(const Tensor& x, int64_t k, int64_t axis, bool largest) {
  const Tensor indices = ArgTopK(x, k, axis, largest);
  return {TakeAlongAxis(x, indices, axis), indices};
}
Tensor Detach(const Tensor& x) { return x.Detached(); }
Clipped ClipGradNorm(absl::Span<const Tensor> gradients, double max_norm) {
  std::vector<Tensor> clipped(gradients.begin(), gradients.end());
  Tensor norm = ClipNorm(absl::MakeSpan(clipped), max_norm);
  return {std::move(clipped), std::move(norm)};
}

}  // namespace stitchjit::capture
