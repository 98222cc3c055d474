// Convolution and pooling. Each result is a view of a channels-last value, which is the layout that
// the next layer reads best.
//
// A convolution is a matmul of the windows, a row for each, by the weights. The windows are a view,
// so they are never stored: the matmul reads them as it packs its left side.
#include "capture/ops/public/convolution.h"

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// x is an image or a weight: [batch or output channel, channel, spatial...].
ir::Integers SpatialSizes(const Tensor& x) { return ir::Integers(x.shape()).subspan(2); }

void RequireImages(const Tensor& x) {
  if (x.rank() >= 3) return;
  Fail(ErrorCode::kValue, "needs [batch, channel, spatial...], but got ", x.Describe());
}

// Returns the result's dtype. The weight is [output channel, input channel / groups, spatial...],
// or if `transposed`, [input channel, output channel / groups, spatial...].
DType CheckOperands(const Tensor& x, const Tensor& weight, const Tensor& bias, int64_t groups,
                    bool transposed) {
  RequireImages(x);
  if (groups < 1) Fail(ErrorCode::kValue, "needs at least 1 group, but got ", groups);
  const auto is_all = [&](int64_t count, int axis) {
    return axis == 0 ? count == weight.shape()[0]
                     : count % groups == 0 && count / groups == weight.shape()[1];
  };
  if (weight.rank() != x.rank() || weight.shape()[0] % groups != 0 ||
      !is_all(x.shape()[1], transposed ? 0 : 1)) {
    Fail(ErrorCode::kValue, "the weight for ", x.Describe(), " in ", groups, " groups must be ",
         transposed ? "[input channel, output channel / groups, spatial...]"
                    : "[output channel, input channel / groups, spatial...]",
         ", but is ", weight.Describe());
  }
  if (bias && (bias.rank() != 1 || !is_all(bias.shape()[0], transposed ? 1 : 0))) {
    Fail(ErrorCode::kValue, "the bias ", bias.Describe(),
         " must have one element for each output channel of the weight ", weight.Describe());
  }
  const DType dtype = Promote(x.dtype(), weight.dtype());
  if (dtype == DType::kBool) Fail(ErrorCode::kType, "needs numbers, but got ", x.Describe());
  return bias ? Promote(dtype, bias.dtype()) : dtype;
}

Tensor Finished(const Tensor& sums, const Tensor& bias, DType dtype) {
  return ChannelsFirst(Cast(bias ? sums + Cast(bias, sums.dtype()) : sums, dtype));
}

// The windows, as [batch, window..., position, channel].
Tensor FlatWindows(const Tensor& x, ir::Integers sizes, const Sliding& sliding,
                   const Tensor& fill) {
  const Tensor windows = Windows(ChannelsLast(x), sizes, sliding, fill);
  const ir::Integers places = ir::Integers(windows.shape()).first(x.rank() - 1);
  return Reshape(windows, Joined({places, {ir::ElementCount(sizes), x.shape()[1]}}));
}

// How many elements of each window along a spatial axis lie from `low` up to `high`.
Tensor CountInside(Place& place, const Sliding& sliding, size_t axis, int64_t windows, int64_t size,
                   int64_t low, int64_t high) {
  const Tensor start = RecordIota(place, windows) * sliding.strides[axis] - sliding.before[axis];
  const auto count_before = [&](int64_t bound) {
    const int64_t dilation = sliding.dilations[axis];
    const Tensor distance = bound - start;
    const Tensor steps =
        dilation == 1 ? distance : Apply(Op::kFloorDivide, distance + (dilation - 1), dilation);
    return Minimum(Maximum(steps, 0), size);
  };
  return count_before(high) - count_before(low);
}

// The strides of a pool default to the sizes of its window.
Sliding ForPooling(ir::Integers sizes, Sliding sliding, bool round_up) {
  if (sliding.strides.empty()) sliding.strides.assign(sizes.begin(), sizes.end());
  sliding.round_up = round_up;
  return sliding;
}

}  // namespace

Tensor Convolve(const Tensor& x, const Tensor& weight, const Tensor& bias, const Sliding& sliding,
                int64_t groups) {
  const DType dtype = CheckOperands(x, weight, bias, groups, false);
  const DType wide = ComputeType(dtype);
  const Tensor windows = Cast(FlatWindows(x, SpatialSizes(weight), sliding, {}), wide);
  const ir::Integers places = ir::Integers(windows.shape()).first(x.rank() - 1);
  const int64_t positions = ir::ElementCount(SpatialSizes(weight));
  const int64_t outputs = weight.shape()[0] / groups;  // Channels in each group.
  const int64_t inputs = weight.shape()[1];
  const int64_t depth = positions * inputs;
  const Tensor filters = Cast(Reshape(weight, {groups, outputs, inputs, positions}), wide);

  Tensor sums;
  if (groups == 1) {
    sums = Matmul(Reshape(windows, Joined({places, {depth}})),
                  Reshape(Permute(filters, {0, 3, 2, 1}), {depth, outputs}));
  } else if (inputs == 1) {
    // Depthwise: no product is used twice, so a matmul would gain nothing.
    const Tensor taps = Permute(Squeeze(filters, Axes::One(2)), {2, 0, 1});
    sums = Reduce(Op::kSum, ExpandDims(windows, -1) * taps, Axes::One(x.rank() - 1), false);
  } else {
    const int64_t rows = ir::ElementCount(places);
    const Tensor grouped =
        Permute(Reshape(windows, {rows, positions, groups, inputs}), {2, 0, 1, 3});
    sums = Permute(Matmul(Reshape(grouped, {groups, rows, depth}),
                          Reshape(Permute(filters, {0, 3, 2, 1}), {groups, depth, outputs})),
                   {1, 0, 2});
  }
  return Finished(Reshape(sums, Joined({places, {weight.shape()[0]}})), bias, dtype);
}

Tensor ConvolveTransposed(const Tensor& x, const Tensor& weight, const Tensor& bias,
                          const Sliding& given, int64_t groups) {
  const DType dtype = CheckOperands(x, weight, bias, groups, true);
  const DType wide = ComputeType(dtype);
  const ir::Integers sizes = SpatialSizes(weight);
  const Sliding sliding = given.Completed(sizes);
  ir::Shape lengths;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t gaps = SpatialSizes(x)[axis] - 1;
    if (gaps > ir::kMaxElements / sliding.strides[axis])
      Fail(ErrorCode::kValue, "the result would have more than 2^56 elements");
    lengths.push_back(gaps * sliding.strides[axis] + sliding.Reach(axis, sizes[axis]) -
                      sliding.before[axis] - sliding.after[axis]);
    if (lengths.back() >= 0) continue;
    Fail(ErrorCode::kValue, "the padding ", ir::Describe(sliding.before), " and ",
         ir::Describe(sliding.after), " is more than the result for ", x.Describe(), " has");
  }

  const Tensor pixels = Cast(ChannelsLast(x), wide);
  const ir::Integers places = ir::Integers(pixels.shape()).first(x.rank() - 1);
  const int64_t rows = ir::ElementCount(places);
  const int64_t positions = ir::ElementCount(sizes);
  const int64_t inputs = weight.shape()[0] / groups;  // Channels in each group.
  const int64_t outputs = weight.shape()[1];
  const Tensor filters =
      Permute(Cast(Reshape(weight, {groups, inputs, outputs, positions}), wide), {0, 1, 3, 2});
  const Tensor products = Matmul(Permute(Reshape(pixels, {rows, groups, inputs}), {1, 0, 2}),
                                 Reshape(filters, {groups, inputs, positions * outputs}));
  const Tensor windows =
      Reshape(Permute(Reshape(products, {groups, rows, positions, outputs}), {1, 2, 0, 3}),
              Joined({places, sizes, {groups * outputs}}));
  return Finished(SumOfWindows(windows, lengths, sliding), bias, dtype);
}

Tensor MaxPool(const Tensor& x, ir::Integers sizes, const Sliding& sliding, bool round_up) {
  RequireImages(x);
  if (IsComplex(x.dtype())) Fail(ErrorCode::kType, "needs real numbers, but got ", x.Describe());
  const Tensor lowest = RecordConstant(x.place(), Identity(Op::kMaximum, x.dtype()));
  const Tensor windows = FlatWindows(x, sizes, ForPooling(sizes, sliding, round_up), lowest);
  const int64_t axis = windows.rank() - 2;
  if (!x.tape) return ChannelsFirst(Reduce(Op::kMax, windows, Axes::One(axis), false));
  // Only the first of equal maxima may get the gradient, and kMax would split it among them.
  const Tensor wins = Equal(PositionsAlong(x.place(), windows.shape(), axis),
                            ArgExtreme(Op::kMax, windows, axis, true));
  return ChannelsFirst(Reduce(Op::kSum, Where(wins, windows, 0), Axes::One(axis), false));
}

Tensor AveragePool(const Tensor& x, ir::Integers sizes, const Sliding& sliding, bool round_up,
                   bool count_padding) {
  RequireImages(x);
  const Sliding moves = ForPooling(sizes, sliding, round_up).Completed(sizes);
  const DType dtype = IsComplex(x.dtype()) ? x.dtype() : FloatFor(x.dtype());
  const Tensor windows = Cast(FlatWindows(x, sizes, moves, {}), ComputeType(dtype));
  const Tensor sums = Reduce(Op::kSum, windows, Axes::One(windows.rank() - 2), false);
  Tensor count = HostScalar(x.place(), 1);
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t before = moves.before[axis];
    const int64_t after = moves.after[axis];
    if (!round_up && (count_padding || before + after == 0)) {
      count = count * sizes[axis];
      continue;
    }
    const int64_t length = SpatialSizes(x)[axis];
    const int64_t places = sums.shape()[1 + axis];
    const Tensor inside =
        CountInside(x.place(), moves, axis, places, sizes[axis], count_padding ? -before : 0,
                    count_padding ? length + after : length);
    count = count * Reshape(inside, WithSize(ir::Shape(sizes.size() - axis + 1, 1), 0, places));
  }
  return ChannelsFirst(Cast(sums / Cast(count, PartType(sums.dtype())), dtype));
}

}  // namespace stitchjit::capture
