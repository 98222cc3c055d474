#include "capture/ops/reductions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "capture/host/from_host.h"
#include "capture/ops/complex/complex.h"
#include "capture/ops/cpu/lines.h"
#include "capture/ops/cpu/mask.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using ir::AxisSet;

Tensor Neutral(Op op, const Tensor& like, ir::Integers shape) {
  const ir::Scalar neutral = Identity(Combiner(op), PartType(like.dtype()));
  return BroadcastTo(Cast(RecordConstant(like.place(), neutral), like.dtype()), shape);
}

bool Compares(Op op) { return Combiner(op) == Op::kMaximum || Combiner(op) == Op::kMinimum; }

// The dtype in which the primitive accumulates x.
DType FoldType(Op op, const Tensor& x) {
  const bool compares = Compares(op);
  if (!Accepts(Info(op).domain, compares ? x.dtype() : PartType(x.dtype()))) {
    Fail(ErrorCode::kType, "needs ", compares ? "real " : "", "numbers, but got ", x.Describe());
  }
  return ComputeType(x.dtype());
}

// A complex product mixes the real and imaginary parts, so no primitive computes it. This takes
// log2(n) elementwise steps instead.
Tensor ProductByHalves(Tensor z, int64_t axis) {
  for (int64_t half; (half = z.shape()[axis] / 2) > 0;) {
    const Tensor pairs = Between(z, axis, 0, half) * Between(z, axis, half, 2 * half);
    z = Concat({pairs, Between(z, axis, 2 * half)}, axis);
  }
  return z;
}

Tensor ReduceAdjacent(Op op, Tensor x, size_t first, size_t end) {
  ir::Shape shape = x.shape();
  std::fill(shape.begin() + first, shape.begin() + end, 1);
  const auto attributes = Encode(ir::Reduce{{first, end}});
  const Primitive primitive{op, x.dtype(), shape, attributes};
  if (x.element_count() == 0) return RecordTrivial(primitive, {x}, Neutral(op, x, shape));
  if (op != Op::kProd || !IsComplex(x.dtype())) return Record(primitive, std::move(x));
  for (size_t axis = first; axis < end; ++axis) x = ProductByHalves(std::move(x), axis);
  return x;
}

double CountOver(const Tensor& x, Axes which) {
  const AxisSet axes = which.Of(x);
  int64_t count = 1;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    count *= ir::Contains(axes, axis) ? x.shape()[axis] : 1;
  return static_cast<double>(count);
}

// Statistics of integers are f64, as in NumPy.
DType StatisticType(const Tensor& x) {
  return IsFloat(PartType(x.dtype())) ? x.dtype() : DType::kF64;
}

Tensor WideVariance(const Tensor& x, Axes axes, double correction, bool keep) {
  const Tensor wide = Cast(x, ComputeType(StatisticType(x)));
  const Tensor deviation = wide - Mean(wide, axes, true);
  const Tensor squares =
      IsComplex(x.dtype()) ? Square(Real(deviation)) + Square(Imag(deviation)) : Square(deviation);
  const double freedom = CountOver(x, axes) - correction;
  return Reduce(Op::kSum, squares, axes, keep) / (freedom > 0 ? freedom : std::nan(""));
}

// Whether to reduce the last axis by itself first. A large reduction takes two kernels anyway, and
// a first kernel that works by rows can fuse operands that are broadcast along rows or columns.
bool IsBestByRows(const Tensor& x, int64_t first) {
  constexpr int64_t kLongRow = 256;
  constexpr int64_t kLarge = 65536;
  return x.shape().back() >= kLongRow && x.shape().back() <= kLarge &&
         ir::ElementCount(ir::Integers(x.shape()).subspan(first)) > kLarge;
}

// The primitive reduces only adjacent axes, so each run of axes is reduced in turn, last run first.
Tensor ReduceOrNeutral(Op op, const Tensor& x, Axes which, bool keep) {
  const AxisSet axes = which.Of(x);
  Tensor result = Cast(x, FoldType(op, x));
  const AxisSet unit = x.node->unit_axes;
  for (int64_t end = x.rank(); end > 0; --end) {
    if (!ir::Contains(axes & ~unit, end - 1)) continue;
    int64_t first = end - 1;
    while (first > 0 && ir::Contains(axes | unit, first - 1)) --first;
    if (end == x.rank() && IsBestByRows(x, first)) first = end - 1;
    result = ReduceAdjacent(op, std::move(result), first, end);
    end = first + 1;
  }
  return Squeeze(Cast(std::move(result), x.dtype()), Axes::Resolved(keep ? 0 : axes));
}

Tensor RunningExtremum(Op op, const Tensor& x, int64_t axis) {
  return Cast(Scan(op, x.dtype() == DType::kBool ? Cast(x, DType::kU8) : x, axis), x.dtype());
}

bool ReducesAll(const Tensor& x, Axes axes) {
  return CountOver(x, axes) == static_cast<double>(x.element_count());
}

ir::Shape ReducedShape(const Tensor& x, AxisSet axes, bool keep) {
  ir::Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (keep || !ir::Contains(axes, axis))
      shape.push_back(ir::Contains(axes, axis) ? 1 : x.shape()[axis]);
  }
  return shape;
}

// The result of a reduction of x to one element, whose value is known already.
Tensor KnownResult(const Tensor& x, Axes axes, bool keep, DType dtype, auto value) {
  const ir::Shape shape = ReducedShape(x, axes.Of(x), keep);
  return PlacedLike({x}, shape.empty() ? RecordConstant(x.place(), ir::Scalar::Load(dtype, &value))
                                       : FromHost(x.place(), dtype, shape, &value));
}

// `any` looks for true with kMax, and `all` for false with kMin.
Tensor SearchTruth(const Tensor& x, Axes axes, bool keep, bool sought) {
  if (const auto found = ReducesAll(x, axes) ? KnownToContain(x, sought) : std::nullopt)
    return KnownResult(x, axes, keep, DType::kBool, *found == sought);
  return ReduceOrNeutral(sought ? Op::kMax : Op::kMin, Truth(x), axes, keep);
}

}  // namespace

Tensor Reduce(Op op, const Tensor& x, Axes axes, bool keep) {
  if (Compares(op) && CountOver(x, axes) == 0) {
    Fail(ErrorCode::kValue, x.Describe(), " has no elements along the axes to reduce");
  }
  return ReduceOrNeutral(op, x, axes, keep);
}

Tensor All(const Tensor& x, Axes axes, bool keep) { return SearchTruth(x, axes, keep, false); }

Tensor Any(const Tensor& x, Axes axes, bool keep) { return SearchTruth(x, axes, keep, true); }

Tensor CountNonzero(const Tensor& x, Axes axes, bool keep) {
  if (const auto count = ReducesAll(x, axes) ? KnownTrueCount(x) : std::nullopt)
    return KnownResult(x, axes, keep, DType::kI64, *count);
  return Reduce(Op::kSum, Cast(Truth(x), DType::kI64), axes, keep);
}

Tensor Scan(Op op, const Tensor& x, int64_t axis, bool include_initial) {
  axis = ResolveAxis(x, axis);
  const DType dtype = FoldType(op, x);
  Tensor result = Cast(x, dtype);
  if (op == Op::kCumulativeProd && IsComplex(dtype)) {
    result = ScanByDoubling(std::move(result), axis, operator* <Tensor, Tensor>);
  } else if (x.shape()[axis] != 1 && axis == x.rank() - 1 && ByteWidth(dtype) >= 4 &&
             !Compares(op) && SuitsAlgorithms(result)) {
    result = cpu::Scan(op, result);  // A kernel's vectors run across the axis, not along it.
  } else if (x.shape()[axis] != 1) {
    result = Record({op, dtype, x.shape(), Encode(ir::Scan{axis})}, std::move(result));
  }
  result = Cast(std::move(result), x.dtype());
  if (!include_initial) return result;
  return Concat({Neutral(op, x, WithSize(x.shape(), axis, 1)), result}, axis);
}

Tensor ScanByDoubling(Tensor x, int64_t axis, Combine combine) {
  for (int64_t done = 1; done < x.shape()[axis]; done *= 2) {
    const Tensor rest = combine(Between(x, axis, 0, -done), Between(x, axis, done));
    x = Concat({Between(x, axis, 0, done), rest}, axis);
  }
  return x;
}

Tensor ForSumming(const Tensor& x, std::optional<DType> dtype) {
  const DType own = x.dtype();
  return Cast(x, dtype.value_or(IsFloat(PartType(own)) ? own
                                : IsUnsigned(own)      ? DType::kU64
                                                       : DType::kI64));
}

Tensor SumTo(const Tensor& x, ir::Integers shape) {
  if (x.shape() == shape) return x;
  const int64_t extra = x.rank() - std::ssize(shape);
  AxisSet axes = 0;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (axis < extra || shape[axis - extra] == 1) axes |= ir::AxisBit(axis);
  }
  return Reshape(Reduce(Op::kSum, x, Axes::Resolved(axes), true), shape);
}

Tensor Mean(const Tensor& x, Axes axes, bool keep) {
  const DType dtype = StatisticType(x);
  return Cast(Reduce(Op::kSum, Cast(x, ComputeType(dtype)), axes, keep) / CountOver(x, axes),
              dtype);
}

Tensor Variance(const Tensor& x, Axes axes, double correction, bool keep) {
  return Cast(WideVariance(x, axes, correction, keep), PartType(StatisticType(x)));
}

Tensor StandardDeviation(const Tensor& x, Axes axes, double correction, bool keep) {
  return Cast(Sqrt(WideVariance(x, axes, correction, keep)), PartType(StatisticType(x)));
}

// The composition is two passes of one kernel: the extreme, then the least position that has it.
Tensor ArgExtreme(Op op, const Tensor& x, std::optional<int64_t> axis, bool keep) {
  if (SuitsAlgorithms(x.Detached()) && ByteWidth(x.dtype()) >= 4 && IsStored(x)) {
    constexpr int64_t kCheapToTranspose = 1024;
    const int64_t last = x.rank() - 1, along = axis ? ResolveAxis(x, *axis) : last;
    if (along == last || x.element_count() <= kCheapToTranspose) {
      const Axes axes = axis ? Axes::One(along) : Axes::All();
      return cpu::ArgExtreme(
          op, along == last ? x.Detached() : MoveAxes(x.Detached(), {along}, {last}),
          axis ? x.shape()[along] : x.element_count(), ReducedShape(x, axes.Of(x), keep));
    }
  }
  const Tensor values = axis ? x.Detached() : Flatten(x.Detached());
  const int64_t along = ResolveAxis(values, axis.value_or(0));
  const Tensor found = Equal(values, Reduce(op, values, Axes::One(along), true)) | IsNan(values);
  const Tensor positions = PositionsAlong(x.place(), values.shape(), along);
  const Tensor first =
      Reduce(Op::kMin, Where(found, positions, values.shape()[along]), Axes::One(along), keep);
  return keep ? Reshape(first, axis ? first.shape() : ir::Shape(x.rank(), 1)) : first;
}

Tensor Sum(const Tensor& x, Axes axes, std::optional<DType> dtype, bool keepdims) {
  if (x.dtype() == DType::kBool && !dtype) return CountNonzero(x, axes, keepdims);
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

Tensor CumulativeMax(const Tensor& x, int64_t axis) {
  return RunningExtremum(Op::kCumulativeMax, x, axis);
}

Tensor CumulativeMin(const Tensor& x, int64_t axis) {
  return RunningExtremum(Op::kCumulativeMin, x, axis);
}

}  // namespace stitchjit::capture
