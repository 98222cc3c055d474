// Convolution, pooling and the other ops on sliding windows.
#include "formats/onnx/ops/windows.h"

#include <algorithm>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/public/convolution.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

ir::Integers Spatial(const Tensor& x) {
  if (x.rank() < 3) Fail(ErrorCode::kValue, "needs at least 3 axes, but got ", x.Describe());
  return ir::Integers(x.shape()).subspan(2);
}

// The call's strides, dilations and pads, with defaults, for a window of `sizes` on `axes` axes.
Sliding GivenSliding(const Operation& op, ir::Integers sizes, size_t axes) {
  RequireLength(sizes.size(), axes, "kernel_shape");
  Sliding sliding{op.Integers("strides"), op.Integers("dilations"), {}, {}};
  if (const ir::Shape pads = op.Integers("pads"); !pads.empty()) {
    RequireLength(pads.size(), 2 * axes, "pads");
    sliding.before.assign(pads.begin(), pads.begin() + axes);
    sliding.after.assign(pads.begin() + axes, pads.end());
  }
  return sliding.Completed(sizes);
}

// How auto_pad's SAME modes pad. ONNX Runtime's pools ignore dilation there, but the standard's
// cases for AveragePool heed it. A pool also crops where its windows leave elements over.
enum class Same : uint8_t { kConvolution, kDilatedPool, kPool };

// As GivenSliding, with the padding that auto_pad asks for.
Sliding SlidingOver(const Operation& op, const Tensor& x, ir::Integers sizes, Same same) {
  const ir::Integers lengths = Spatial(x);
  Sliding sliding = GivenSliding(op, sizes, lengths.size());
  const std::string_view mode = op.Text("auto_pad");
  for (size_t axis = 0; mode != "NOTSET" && axis < sizes.size(); ++axis) {
    const int64_t last = (lengths[axis] - 1) / sliding.strides[axis] * sliding.strides[axis];
    const int64_t reach = same == Same::kPool ? sizes[axis] : sliding.Reach(axis, sizes[axis]);
    int64_t total = mode == "VALID" ? 0 : last + reach - lengths[axis];
    if (same == Same::kConvolution) total = std::max<int64_t>(total, 0);
    sliding.before[axis] = (mode == "SAME_UPPER" ? total : total + 1) / 2;
    sliding.after[axis] = total - sliding.before[axis];
  }
  return sliding;
}

// How many elements `count` windows span along an axis.
int64_t Extent(const Sliding& sliding, size_t axis, int64_t count, int64_t size) {
  CheckShape({count, sliding.strides[axis]});
  return (count - 1) * sliding.strides[axis] + sliding.Reach(axis, size);
}

// The windows of a pool, in a form that the pooling functions take.
struct Pooling {
  Pooling(const Operation& op, Tensor input, Same same)
      : x(std::move(input)),
        sizes(op.Integers("kernel_shape")),
        sliding(SlidingOver(op, x, sizes, same)),
        shape(x.shape()) {
    sliding.round_up = op.Flag("ceil_mode");
    const auto room = [&](size_t axis) {
      return sliding.before[axis] + shape[axis + 2] + sliding.after[axis] -
             sliding.Reach(axis, sizes[axis]);
    };
    // ONNX Runtime's division rounds toward zero. So an axis that is a little too short still has
    // one window, and a shorter one has none.
    bool overhangs = false;
    for (size_t axis = 0; axis < sizes.size(); ++axis) overhangs |= room(axis) < 0;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const int64_t stride = sliding.strides[axis];
      if (overhangs && !sliding.round_up && room(axis) > 0)
        sliding.after[axis] -= room(axis) % stride;
      const int64_t length = shape[axis + 2];
      const int64_t few = room(axis) / stride + 1;
      const int64_t count =
          room(axis) < 0 && few >= 0 ? few : sliding.Count(axis, length, sizes[axis]);
      shape[axis + 2] = count;
      // Negative padding at the end limits the number of windows, but hides nothing from the last.
      if (sliding.after[axis] < 0 && count > 0) {
        const int64_t end = Extent(sliding, axis, count, sizes[axis]) - sliding.before[axis];
        sliding.after[axis] = std::min<int64_t>(end - length, 0);
      }
    }
    sliding.round_up |= overhangs;
  }

  // Makes negative padding a slice. It also applies to a tensor that has the shape of x.
  Tensor Cropped(Tensor of) const {
    for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
      const int64_t first = std::min<int64_t>(sliding.before[axis], 0);
      const int64_t last = std::min<int64_t>(sliding.after[axis], 0);
      if (first + last < 0) of = Between(of, axis + 2, -first, of.shape()[axis + 2] + last);
    }
    return of;
  }
  // The sliding over what Cropped leaves.
  Sliding Rest() const {
    Sliding rest = sliding;
    for (ir::Shape* const pads : {&rest.before, &rest.after}) {
      for (int64_t& pad : *pads) pad = std::max<int64_t>(pad, 0);
    }
    return rest;
  }
  // The windows of a tensor that has the shape of x, padded with `fill`.
  Tensor WindowsOf(const Tensor& of, ir::Scalar fill) const {
    return Windows(ChannelsLast(Cropped(of)), sizes, Rest(), RecordConstant(x.place(), fill));
  }
  bool HasWindows() const { return CountOver(shape, 2) != 0; }
  Tensor Empty(DType dtype) const { return Full(x.place(), 0, dtype, shape); }

  Tensor x;
  ir::Shape sizes;
  Sliding sliding;
  ir::Shape shape;  // Of the result.
};

Value RunConvTranspose(const Operation& op) {
  const Tensor x = op[0];
  const Tensor weight = op[1];
  const ir::Integers lengths = Spatial(x);
  const size_t axes = lengths.size();
  Sliding sliding = GivenSliding(op, Spatial(weight), axes);
  const ir::Shape extra = op.Integers("output_padding", axes, 0);
  ir::Shape wanted = op.Integers("output_shape");
  if (wanted.size() == axes + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (!wanted.empty()) RequireLength(wanted.size(), axes, "output_shape");
  const std::string_view mode = op.Text("auto_pad");
  for (size_t axis = 0; axis < axes; ++axis) {
    if (wanted.empty() && !mode.starts_with("SAME")) {
      sliding.after[axis] -= extra[axis];
      continue;
    }
    const int64_t full = Extent(sliding, axis, lengths[axis], Spatial(weight)[axis]);
    const int64_t length = wanted.empty()
                               ? std::min(lengths[axis] * sliding.strides[axis], full + extra[axis])
                               : wanted[axis];
    const int64_t total = std::max<int64_t>(full + extra[axis] - length, 0);
    sliding.before[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    sliding.after[axis] = full - length - sliding.before[axis];
  }
  return ConvolveTransposed(x, weight, op.Optional(2), sliding, op.Integer("group"));
}

// The axes within a window, in [batch, window..., position in the window..., channel].
Axes WithinWindows(const Tensor& windows) {
  const int64_t axes = windows.rank() / 2 - 1;
  return Axes::Resolved((ir::AxisBit(axes) - 1) << (axes + 1));
}

// Reduces each window, and keeps its axes with size 1.
Tensor Folded(Op fold, const Tensor& windows) {
  return Reduce(fold, windows, WithinWindows(windows), true);
}

// Where in x the first of each window's maxima is.
Tensor PositionsOfMaxima(const Operation& op, const Pooling& pool) {
  const Tensor& x = pool.x;
  const int64_t count = x.element_count();
  const Tensor values = pool.WindowsOf(x.Detached(), ir::Scalar::Lowest(x.dtype()));
  const Tensor positions = pool.WindowsOf(Reshape(RecordIota(op.place(), count), x.shape()),
                                          ir::Scalar::FromInteger(DType::kI64, count));
  const Tensor is_best = Equal(values, Folded(Op::kMax, values)) | IsNan(values);
  Tensor first = Folded(Op::kMin, Where(is_best, positions, count));
  if (!op.Flag("storage_order")) return first;
  Tensor transposed = HostScalar(op.place(), 0);
  for (int64_t axis = x.rank() - 1; axis >= 2; --axis) {
    transposed = transposed * x.shape()[axis] + Apply(Op::kRemainder, first, x.shape()[axis]);
    first = Apply(Op::kFloorDivide, first, x.shape()[axis]);
  }
  return first * CountOver(x.shape(), 2) + transposed;
}

// From what Folded gives to [batch, channel, window...].
Tensor Pooled(const Tensor& folded) {
  return ChannelsFirst(Squeeze(folded, WithinWindows(folded)));
}

Value RunMaxPool(const Operation& op) {
  const Pooling pool(op, op[0], Same::kPool);
  if (!pool.HasWindows()) return op.SetAll({pool.Empty(pool.x.dtype()), pool.Empty(DType::kI64)});
  if (op.Wants(1)) op.Set(1, Pooled(PositionsOfMaxima(op, pool)));
  return MaxPool(pool.Cropped(pool.x), pool.sizes, pool.Rest(), pool.sliding.round_up);
}

// Rounding up can make a last window pass the padding. The frameworks that models come from leave
// that part out of the count. They have no dilated averages, for which the standard counts it.
// Before opset 19, ONNX Runtime also counts all of a window that is larger than the input.
Value RunAveragePool(const Operation& op) {
  const Pooling pool(op, op[0], Same::kDilatedPool);
  if (!pool.HasWindows()) return pool.Empty(pool.x.dtype());
  const Tensor x = pool.Cropped(pool.x);
  const ir::Shape& sizes = pool.sizes;
  const bool counts_padding = op.Flag("count_include_pad");
  Sliding sliding = pool.Rest();
  if (counts_padding && sliding.round_up &&
      (op.Flag("ceil_mode") ? std::ranges::max(sliding.dilations) > 1 : op.opset() < 19)) {
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const int64_t length = Spatial(x)[axis];
      const int64_t end =
          Extent(sliding, axis, sliding.Count(axis, length, sizes[axis]), sizes[axis]);
      sliding.after[axis] = std::max<int64_t>(end - sliding.before[axis] - length, 0);
    }
    sliding.round_up = false;
  }
  return AveragePool(x, sizes, sliding, sliding.round_up, counts_padding);
}

Tensor Powers(const Operation& op) {
  return Pow(Abs(Widened(op[0])), HostScalar(op.place(), op.Integer("p")));
}

Tensor Root(const Operation& op, const Tensor& sums) {
  const auto p = static_cast<double>(op.Integer("p"));
  return Cast(p == 2 ? Sqrt(sums) : Pow(sums, HostScalar(op.place(), 1 / p)), op.value(0).dtype());
}

Value RunLpPool(const Operation& op) {
  const Pooling pool(op, Powers(op), Same::kPool);
  if (!pool.HasWindows()) return pool.Empty(op.value(0).dtype());
  return Root(op, Pooled(Folded(Op::kSum, pool.WindowsOf(pool.x, {pool.x.dtype(), 0}))));
}

Axes AllSpatial(const Operation& op) {
  return Axes::Resolved(AxesFrom(op.OfRank(0, 2, ir::kMaxRank), 2));
}

Value RunMaxUnpool(const Operation& op) {
  const Tensor x = op[0];
  const ir::Shape sizes = op.Integers("kernel_shape");
  const Sliding sliding = GivenSliding(op, sizes, Spatial(x).size());
  ir::Shape shape = x.shape();
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    shape[axis + 2] = Extent(sliding, axis, shape[axis + 2], sizes[axis]) - sliding.before[axis] -
                      sliding.after[axis];
  }
  if (op.Has("output_shape")) shape = op.Integers("output_shape");
  const Tensor blank = Flatten(Full(op.place(), 0, x.dtype(), shape));
  return Reshape(Put(Op::kScatter, blank, op[1], x, 0), shape);
}

Value RunCol2Im(const Operation& op) {
  const Tensor x = op.OfRank(0, 3);
  const ir::Shape image = op.Integers("image_shape");
  const ir::Shape block = op.Integers("block_shape");
  CheckShape(image);
  CheckShape(block);
  const Sliding sliding = GivenSliding(op, block, image.size());
  ir::Shape shape = {x.shape()[0], x.shape()[1] / ir::ElementCount(block)};
  shape.insert(shape.end(), block.begin(), block.end());
  ir::Shape order = {0};
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t padded = image[axis] + sliding.before[axis] + sliding.after[axis];
    order.push_back(std::ssize(shape));
    shape.push_back((padded - sliding.Reach(axis, block[axis])) / sliding.strides[axis] + 1);
  }
  for (int64_t axis = 0; axis < std::ssize(image); ++axis) order.push_back(axis + 2);
  order.push_back(1);
  return ChannelsFirst(SumOfWindows(Permute(Reshape(x, shape), order), image, sliding));
}

Value RunLrn(const Operation& op) {
  const Tensor x = Widened(op.OfRank(0, 2, ir::kMaxRank));
  if (x.shape()[1] == 0) return op[0];
  const int64_t size = op.Integer("size");
  const Tensor squares = ZeroPadded(Square(x), 1, (size - 1) / 2, size / 2);
  const Tensor sums = Reduce(Op::kSum, Unfold(squares, 1, size, 1, 1), Axes::One(2), false);
  const Tensor base = sums * (op.Real("alpha") / static_cast<double>(size)) + op.Real("bias");
  return Cast(x / Pow(base, HostScalar(op.place(), op.Real("beta"))), op.value(0).dtype());
}

#define STITCHJIT_POOLING STITCHJIT_SLIDING " " STITCHJIT_AUTO_PAD " ceil_mode=0"

constexpr Definition kOps[] = {
    {"Conv", 1, "X W B? -> Y; " STITCHJIT_CONVOLUTION,
     STITCHJIT_FORMULA(Convolution(op, op[0], op[1], op.Optional(2)))},
    {"ConvTranspose", 1,
     "X W B? -> Y; " STITCHJIT_CONVOLUTION " output_padding:sizes output_shape:sizes",
     RunConvTranspose},
    {"AveragePool", 7, "X -> Y; " STITCHJIT_POOLING " count_include_pad=0", RunAveragePool},
    {"LpPool", 2, "X -> Y; " STITCHJIT_POOLING " p:count=2", RunLpPool},
    {"MaxPool", 1, "X -> Y Indices; " STITCHJIT_POOLING " storage_order=0", RunMaxPool},
    {"GlobalAveragePool", 1, "X -> Y", STITCHJIT_FORMULA(Mean(op[0], AllSpatial(op), true))},
    {"GlobalLpPool", 2, "X -> Y; p:count=2",
     STITCHJIT_FORMULA(Root(op, Reduce(Op::kSum, Powers(op), AllSpatial(op), true)))},
    {"GlobalMaxPool", 1, "X -> Y",
     STITCHJIT_FORMULA(Reduce(Op::kMax, op[0], AllSpatial(op), true))},
    {"MaxUnpool", 9, "X I output_shape? -> output; " STITCHJIT_SLIDING, RunMaxUnpool},
    {"Col2Im", 18, "input image_shape block_shape -> output; " STITCHJIT_SLIDING, RunCol2Im},
    {"LRN", 1, "X -> Y; alpha=0.0001 beta=0.75 bias=1.0 size:count!", RunLrn},
};

}  // namespace

Tensor Convolution(const Operation& op, const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return Convolve(x, weight, bias, SlidingOver(op, x, Spatial(weight), Same::kConvolution),
                  op.Integer("group"));
}

Definitions WindowOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
