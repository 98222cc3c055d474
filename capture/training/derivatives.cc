// A derivative masks with Where, never by multiplying with zero, so a branch not taken gets zero
// even if the gradient is infinite or NaN. Comments give the value chosen where a function has no
// derivative.
#include "capture/training/derivatives.h"

#include <array>
#include <numbers>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/index_map.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/placement.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/reductions.h"
#include "capture/ops/segments.h"
#include "capture/ops/trigamma.h"
#include "capture/ops/views.h"

namespace stitchjit::capture {
namespace {

using ir::AxisSet;
using B = const Backward&;

constexpr Needs kNone = 0;
constexpr Needs kX = 1;
constexpr Needs kY = 2;
constexpr Needs kR = kNeedsResult;

struct Partial {
  Needs needs = kNone;
  Tensor (*gradient)(B) = nullptr;  // Null for an operand that has none.
};

struct Derivative {
  Op op;
  std::array<Partial, 3> operands;
};

Tensor Identity(B b) { return b.g; }
Tensor Zeros(B b, ir::Integers shape) { return Full(b.g.place(), 0, b.g.dtype(), shape); }

// 0 at 0.
Tensor TimesSign(const Tensor& g, const Tensor& x) { return Where(x > 0, g, Where(x < 0, -g, 0)); }

// At a base of 0 the power is constant in one operand. The gradient there is 0, not 0 * infinity.
Tensor PowByBase(B b) {
  const Tensor flat = Equal(b.y(), 0);
  return Where(flat, 0, b.g * b.y() * Pow(b.x(), Where(flat, 1, b.y()) - 1));
}
Tensor PowByExponent(B b) {
  const Tensor flat = Equal(b.x(), 0) & (b.y() >= 0);
  return Where(flat, 0, b.g * b.result() * Log(Where(flat, 1, b.x())));
}

// A tie splits the gradient, and a NaN gives all of it to both.
Tensor Extremum(B b) {
  const bool first_loses_below = (b.entry->op == Op::kMaximum) == (b.position == 0);
  const Tensor loses = first_loses_below ? b.x() < b.y() : b.y() < b.x();
  return Where(loses, 0, Where(Equal(b.x(), b.y()), b.g * 0.5, b.g));
}

// 0 at the origin.
Tensor OverRadius(const Tensor& numerator, const Tensor& radius) {
  const Tensor origin = Equal(radius, 0);
  return Where(origin, 0, numerator / Where(origin, 1, radius));
}
Tensor Atan2(B b) {
  const Tensor radius = Binary(Op::kHypot, b.x(), b.y());
  return OverRadius(b.g * OverRadius(b.position == 0 ? b.y() : -b.x(), radius), radius);
}

IndexMap WrittenMap(B b) { return IndexMap(b.y().node); }

Tensor OverlapWindows(B b) {
  return OverlapAdd(b.g, b.axis(), b.shape()[b.axis()], b.entry->slots[ir::Windows::kStride],
                    b.entry->slots[ir::Windows::kDilation]);
}

// Whether a strided view may show an element twice, as one made from sliding windows does.
bool MayOverlap(ir::Integers shape, ir::Integers strides) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t inner_span = 0;
    for (size_t other = 0; other < shape.size(); ++other) {
      if (other != axis && std::abs(strides[other]) <= std::abs(strides[axis]))
        inner_span += (shape[other] - 1) * std::abs(strides[other]);
    }
    if (shape[axis] > 1 && std::abs(strides[axis]) <= inner_span) return true;
  }
  return false;
}

Tensor ConcatPart(B b) {
  return Slice(b.g, {{b.axis(), b.start, b.start + b.shape()[b.axis()], 1}});
}

// A scatter adds its terms one by one, so many terms need a wider type.
Tensor GatherGradient(B b) {
  constexpr int64_t kMaxTermsInF32 = 8192;
  const ir::DType wide =
      b.g.shape()[b.axis()] > kMaxTermsInF32 ? ir::DType::kF64 : ComputeType(b.g.dtype());
  const Tensor zeros =
      Full(b.g.place(), 0, wide, WithSize(b.g.shape(), b.axis(), b.shape()[b.axis()]));
  return Cast(PutAlongAxis(Op::kScatterAdd, zeros, b.y(), b.g, b.axis()), b.g.dtype());
}

Tensor UpdateGradient(B b) { return TakeAlongAxis(b.g, b.y(), b.axis()); }

// Among updates with equal indices, only the last gets the gradient.
Tensor LastUpdateGradient(B b) {
  Place& place = b.g.place();
  const Tensor positions = PositionsAlong(place, b.shape(), b.axis());
  const Tensor blank =
      Full(place, 0, ir::DType::kI64, WithSize(b.y().shape(), b.axis(), b.g.shape()[b.axis()]));
  const Tensor winners = PutAlongAxis(Op::kScatter, blank, b.y(), positions, b.axis());
  return Where(Equal(TakeAlongAxis(winners, b.y(), b.axis()), positions), UpdateGradient(b), 0);
}

// Ties share the gradient equally, as do NaNs.
Tensor ReducedExtremum(B b) {
  AxisSet axes = 0;
  for (size_t axis = b.axes().first; axis < b.axes().end; ++axis) axes |= ir::AxisBit(axis);
  const Tensor wins = Equal(b.x(), b.result()) | IsNan(b.x());
  return Where(wins, b.g / Reduce(Op::kSum, Cast(wins, b.g.dtype()), Axes::Resolved(axes), true),
               0);
}

Tensor Reversed(const Tensor& x, int64_t axis) { return Flip(x, Axes::One(axis)); }
Tensor SumFromEnd(const Tensor& x, int64_t axis) {
  return Reversed(Scan(Op::kCumulativeSum, Reversed(x, axis), axis), axis);
}

// The product of the other elements. It does not divide, so zeros need no special case.
Tensor ProductOfOthers(B b) {
  const int64_t axis = b.axis();
  ir::Shape line = b.g.shape();
  line[axis] = ir::ElementCount(b.axes().Of(b.shape()));
  const auto before = [&](const Tensor& x) {
    return Slice(Scan(Op::kCumulativeProd, x, axis, true), {{axis, 0, -1, 1}});
  };
  const Tensor x = Reshape(b.x(), line);
  return b.g * Reshape(before(x) * Reversed(before(Reversed(x, axis)), axis), b.shape());
}

// Solves s[i] = g[i] + x[i + 1] * s[i + 1] by recursive doubling. Zeros are no special case, so the
// result can be differentiated again at a zero.
Tensor CumulativeProductExactly(B b) {
  const int64_t axis = b.axis();
  const auto ahead = [&](const Tensor& x, int64_t distance) {
    return SliceUpdate(FullLike(x, 0), {{axis, 0, -distance, 1}},
                       Slice(x, {{axis, distance, INT64_MAX, 1}}));
  };
  Tensor sums = b.g;
  Tensor factors = ahead(b.x(), 1);
  for (int64_t distance = 1; distance < b.shape()[axis]; distance *= 2) {
    sums = sums + factors * ahead(sums, distance);
    factors = factors * ahead(factors, distance);
  }
  return sums * Slice(Scan(Op::kCumulativeProd, b.x(), axis, true), {{axis, 0, -1, 1}});
}

// Before a line's first zero, divides by the element. At that zero, uses the products without the
// zero. After it, every product is zero anyway.
Tensor CumulativeProduct(B b) {
  if (b.create_graph) return CumulativeProductExactly(b);
  const int64_t axis = b.axis();
  const Tensor is_zero = Equal(b.x(), 0);
  const Tensor zeros_so_far = Scan(Op::kCumulativeSum, Cast(is_zero, ir::DType::kI64), axis);
  const Tensor first_zero = is_zero & Equal(zeros_so_far, 1);
  const Tensor without = Scan(Op::kCumulativeProd, Where(first_zero, 1, b.x()), axis);
  return Where(first_zero, SumFromEnd(b.g * without, axis),
               SumFromEnd(b.g * b.result(), axis) / Where(is_zero, 1, b.x()));
}

// Each result's gradient goes to the latest element that equals it, as in PyTorch's cummax.
Tensor RunningExtremum(B b) {
  const Tensor positions = PositionsAlong(b.g.place(), b.shape(), b.axis());
  const Tensor is_record = Equal(b.x(), b.result()) | IsNan(b.x());
  const Tensor latest = Scan(Op::kCumulativeMax, Where(is_record, positions, 0), b.axis());
  return PutAlongAxis(Op::kScatterAdd, Zeros(b, b.shape()), latest, b.g, b.axis());
}

// The segments of a taped op, whose operands are (offsets, values).
class Segments {
 public:
  explicit Segments(B b)
      : offsets_(b.x()), axis_(b.axis()), ids_(SegmentIds(offsets_, b.shape()[axis_])) {}

  // Repeats each segment's element for each of its values.
  Tensor Spread(const Tensor& x) const { return TakeFromStart(x, ids_, axis_); }
  Tensor Total(Op op, const Tensor& values) const {
    return ReduceSegments(op, values, offsets_, axis_);
  }

 private:
  Tensor offsets_;
  int64_t axis_;
  Tensor ids_;
};

// Ties share the gradient equally, as do NaNs.
Tensor SegmentExtremum(B b) {
  const Segments segments(b);
  const Tensor wins = Equal(b.y(), segments.Spread(b.result())) | IsNan(b.y());
  const Tensor ties = segments.Total(Op::kSegmentSum, Cast(wins, b.g.dtype()));
  return Where(wins, segments.Spread(b.g / Maximum(ties, 1)), 0);
}

// The product of the other values: of those that are not zero, by dividing, and of the zeros. A
// lone other zero stays in the formula, so that the second derivative is right too.
Tensor SegmentProductOfOthers(B b) {
  const Segments segments(b);
  const Tensor is_zero = Equal(b.y(), 0);
  const auto others = [&](const Tensor& x) {
    return segments.Spread(segments.Total(Op::kSegmentSum, x)) - x;
  };
  const Tensor other_zeros = others(Cast(is_zero, ir::DType::kI64));
  const Tensor lone_zero = Where(Equal(other_zeros, 1), others(Where(is_zero, b.y(), 0)), 0);
  // In f64 the whole product stays in range more often.
  const Tensor factors = Cast(Where(is_zero, 1, b.y()), ir::DType::kF64);
  const Tensor rest = segments.Spread(b.g * segments.Total(Op::kSegmentProd, factors)) / factors;
  return Cast(rest, b.g.dtype()) * Where(Equal(other_zeros, 0), 1, lone_zero);
}

// For one matrix shared by a batch, the batch joins the contraction instead of being summed.
Tensor MatmulByRight(B b) {
  if (b.shape().size() > 2) return Matmul(MatrixTranspose(b.x()), b.g);
  const int64_t rows = ir::ElementCount(ir::Integers(b.g.shape()).first(b.g.rank() - 1));
  return Matmul(MatrixTranspose(Reshape(b.x(), {rows, b.shape()[0]})),
                Reshape(b.g, {rows, b.shape()[1]}));
}

Tensor TransferBack(B b) {
  return ToDevice(b.g,
                  *b.g.place().context->places().added()[ir::As<ir::Transfer>(*b.entry).source]);
}

// clang-format off
#define D(needs, gradient) Partial{needs, [](B b) -> Tensor { return gradient; }}

// Ops that are not listed (floor, floor_divide...) are piecewise constant, and have gradient 0. At
// the edge of a domain (sqrt and log at 0, asin at 1) the gradient is the infinite limit.
constexpr Derivative kDerivatives[] = {
    {Op::kCast,      {D(kNone, Cast(b.g, b.entry->operands[0].dtype))}},
    {Op::kNegative,  {D(kNone, -b.g)}},
    {Op::kAbs,       {D(kX, TimesSign(b.g, b.x()))}},
    {Op::kSqrt,      {D(kR, b.g / (2 * b.result()))}},
    {Op::kExp,       {D(kR, b.g * b.result())}},
    {Op::kExpm1,     {D(kX, b.g * Exp(b.x()))}},
    {Op::kLog,       {D(kX, b.g / b.x())}},
    {Op::kLog1p,     {D(kX, b.g / (1 + b.x()))}},
    {Op::kLog2,      {D(kX, b.g / b.x() * std::numbers::log2e)}},
    {Op::kLog10,     {D(kX, b.g / b.x() * std::numbers::log10e)}},
    {Op::kSin,       {D(kX, b.g * Unary(Op::kCos, b.x()))}},
    {Op::kCos,       {D(kX, -b.g * Unary(Op::kSin, b.x()))}},
    {Op::kTan,       {D(kR, b.g * (1 + Square(b.result())))}},
    {Op::kAsin,      {D(kX, b.g / Sqrt((1 - b.x()) * (1 + b.x())))}},
    {Op::kAcos,      {D(kX, -b.g / Sqrt((1 - b.x()) * (1 + b.x())))}},
    {Op::kAtan,      {D(kX, b.g / (1 + Square(b.x())))}},
    {Op::kSinh,      {D(kX, b.g * Unary(Op::kCosh, b.x()))}},
    {Op::kCosh,      {D(kX, b.g * Unary(Op::kSinh, b.x()))}},
    {Op::kTanh,      {D(kR, b.g * (1 - Square(b.result())))}},
    {Op::kAsinh,     {D(kX, b.g / Apply(Op::kHypot, b.x(), 1))}},
    {Op::kAcosh,     {D(kX, b.g / (Sqrt(b.x() - 1) * Sqrt(b.x() + 1)))}},
    {Op::kAtanh,     {D(kX, b.g / ((1 - b.x()) * (1 + b.x())))}},
    {Op::kErf,       {D(kX, b.g * Exp(-Square(b.x())) * (2 * std::numbers::inv_sqrtpi))}},
    {Op::kErfc,      {D(kX, b.g * Exp(-Square(b.x())) * (-2 * std::numbers::inv_sqrtpi))}},
    {Op::kErfinv,    {D(kR, b.g * Exp(Square(b.result())) / (2 * std::numbers::inv_sqrtpi))}},
    {Op::kLgamma,    {D(kX, b.g * Unary(Op::kDigamma, b.x()))}},
    {Op::kDigamma,   {D(kX, b.g * Trigamma(b.x()))}},
    {Op::kAdd,       {{{kNone, Identity}, {kNone, Identity}}}},
    {Op::kSubtract,  {{{kNone, Identity}, D(kNone, -b.g)}}},
    {Op::kMultiply,  {D(kY, b.g * b.y()), D(kX, b.g * b.x())}},
    {Op::kDivide,    {D(kY, b.g / b.y()), D(kY | kR, -(b.g / b.y() * b.result()))}},
    {Op::kRemainder, {{{kNone, Identity}, D(kX | kY, -b.g * Binary(Op::kFloorDivide, b.x(), b.y()))}}},
    {Op::kPow,       {{{kX | kY, PowByBase}, {kX | kY | kR, PowByExponent}}}},
    {Op::kMaximum,   {{{kX | kY, Extremum}, {kX | kY, Extremum}}}},
    {Op::kMinimum,   {{{kX | kY, Extremum}, {kX | kY, Extremum}}}},
    {Op::kAtan2,     {{{kX | kY, Atan2}, {kX | kY, Atan2}}}},
    {Op::kHypot,     {D(kX | kR, b.g * OverRadius(b.x(), b.result())),
                      D(kY | kR, b.g * OverRadius(b.y(), b.result()))}},
    {Op::kCopysign,  {D(kX | kR, TimesSign(TimesSign(b.g, b.x()), b.result()))}},
    {Op::kNextafter, {{{kNone, Identity}}}},
    {Op::kWhere,     {{{}, D(kX, Where(b.x(), b.g, 0)), D(kX, Where(b.x(), 0, b.g))}}},
    {Op::kBroadcast, {{{kNone, Identity}}}},
    {Op::kPermute,   {D(kNone, Unpermute(b.g, ir::As<ir::Permute>(*b.entry).order))}},
    {Op::kReshape,   {D(kNone, Reshape(b.g, b.shape()))}},
    {Op::kFlip,      {D(kNone, Reversed(b.g, b.axis()))}},
    {Op::kWindows,   {{{kNone, OverlapWindows}}}},
    {Op::kGather,    {{{kY, GatherGradient}}}},
    {Op::kConcat,    {{{kNone, ConcatPart}}}},
    {Op::kWrite,     {{D(kY, Write(b.g, WrittenMap(b), Zeros(b, b.y().shape()))), {},
                       D(kY, WrittenMap(b).Apply(b.g))}}},
    {Op::kScatter,   {{D(kY, PutAlongAxis(Op::kScatter, b.g, b.y(), Zeros(b, {}), b.axis())), {},
                       {kY, LastUpdateGradient}}}},
    {Op::kScatterAdd, {{{kNone, Identity}, {}, {kY, UpdateGradient}}}},
    {Op::kSum,       {D(kNone, BroadcastTo(b.g, b.shape()))}},
    {Op::kProd,      {{{kX, ProductOfOthers}}}},
    {Op::kMax,       {{{kX | kR, ReducedExtremum}}}},
    {Op::kMin,       {{{kX | kR, ReducedExtremum}}}},
    {Op::kCumulativeSum,  {D(kNone, SumFromEnd(b.g, b.axis()))}},
    {Op::kCumulativeProd, {{{kX | kR, CumulativeProduct}}}},
    {Op::kCumulativeMax,  {{{kX | kR, RunningExtremum}}}},
    {Op::kCumulativeMin,  {{{kX | kR, RunningExtremum}}}},
    {Op::kSegmentSum,  {{{}, D(kX, Segments(b).Spread(b.g))}}},
    {Op::kSegmentProd, {{{}, {kX | kY, SegmentProductOfOthers}}}},
    {Op::kSegmentMax,  {{{}, {kX | kY | kR, SegmentExtremum}}}},
    {Op::kSegmentMin,  {{{}, {kX | kY | kR, SegmentExtremum}}}},
    {Op::kMatmul,    {{D(kY, Matmul(b.g, MatrixTranspose(b.y()))), {kX, MatmulByRight}}}},
    {Op::kTransfer,  {{{kNone, TransferBack}}}},
};
#undef D
// clang-format on

constexpr auto kPartials = [] {
  std::array<std::array<Partial, 3>, std::size(ir::kOps)> by_op = {};
  for (const Derivative& derivative : kDerivatives)
    by_op[static_cast<size_t>(derivative.op)] = derivative.operands;
  return by_op;
}();

const Partial& PartialOf(Op op, size_t position) {
  return kPartials[static_cast<size_t>(op)][op == Op::kConcat ? 0 : position];
}

}  // namespace

Needs NeedsOf(Op op, size_t position) { return PartialOf(op, position).needs; }

void AddGradient(const Backward& request, Tensor& total) {
  const Op op = request.entry->op;
  const auto gradient = PartialOf(op, request.position).gradient;
  if (gradient != nullptr) Accumulate(total, SumTo(gradient(request), request.shape()));
}

void AddSliceGradient(absl::Span<const TapeEntry* const> views, const Tensor& g, Tensor& total) {
  const Tensor base =
      total ? total : Full(g.place(), 0, g.dtype(), views.back()->operands[0].shape);
  Tensor positions = IndexMap::Identity(base).positions();
  for (size_t i = views.size(); i-- > 0;) {
    const ir::Shape& shape = i == 0 ? g.shape() : views[i - 1]->operands[0].shape;
    positions =
        Record({views[i]->op, ir::DType::kI64, shape, views[i]->attributes, views[i]->slots},
               std::move(positions));
  }
  const IndexMap map(positions.node);
  if (views[0]->op == Op::kStrided &&
      MayOverlap(g.shape(), ir::Integers(views[0]->slots).subspan(1))) {
    total = Reshape(Put(Op::kScatterAdd, Flatten(base), positions, g, 0), base.shape());
    return;
  }
  total = Write(base, map, total ? map.Apply(total) + g : g);
}

void Accumulate(Tensor& total, Tensor part) {
  total = total ? total + std::move(part) : std::move(part);
}

}  // namespace stitchjit::capture
