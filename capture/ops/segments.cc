#include "capture/ops/segments.h"

#include <algorithm>
#include <utility>

#include "capture/ops/axes.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/tiers/at_once.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// A long vector of bins is cut into parts, each with a table of its own, so that threads can share
// it. The cut depends only on the sizes, and so does the order of each sum.
constexpr int64_t kMinPart = 32768, kMaxParts = 32, kMinTermsPerBin = 16;

Op PrimitiveOf(SegmentOp op) {
  constexpr Op kPrimitives[] = {Op::kSegmentSum, Op::kSegmentProd, Op::kSegmentMax, Op::kSegmentMin,
                                Op::kSegmentSum};
  return kPrimitives[static_cast<size_t>(op)];
}

Tensor AsOffsets(const Tensor& offsets, const Tensor& values) {
  if (offsets.rank() != 1 || offsets.element_count() == 0) {
    Fail(ErrorCode::kValue, "needs a vector of offsets, one more than there are segments, but got ",
         offsets.Describe());
  }
  Tensor joined = Joining(offsets, values);
  if (offsets.dtype() != DType::kI32 || IsSmall(*values.node)) return AsIndices(joined);
  // A kernel will run in any case, and it widens the offsets at no cost.
  return Record(
      {.op = Op::kCast, .dtype = DType::kI64, .shape = offsets.shape(), .stays_pending = true},
      std::move(joined));
}

// A vector, laid along one axis of x.
Tensor Along(const Tensor& vector, const Tensor& x, int64_t axis) {
  return Reshape(vector, WithSize(ir::Shape(x.rank(), 1), axis, vector.element_count()));
}

Tensor Lengths(const Tensor& offsets) {
  return Between(offsets, 0, 1) - Between(offsets, 0, 0, -1);
}

// A mean divides by `least_count` at least.
Tensor ReduceEach(SegmentOp op, const Tensor& values, const Tensor& offsets, int64_t axis,
                  int64_t least_count) {
  if (op != SegmentOp::kMean) return ReduceSegments(PrimitiveOf(op), values, offsets, axis);
  const DType dtype = IsFloat(PartType(values.dtype())) ? values.dtype() : DType::kF64;
  const Tensor sums =
      ReduceSegments(Op::kSegmentSum, Cast(values, ComputeType(dtype)), offsets, axis);
  const Tensor counts = Along(Maximum(Lengths(offsets), least_count), sums, axis);
  return Cast(sums / Cast(counts, PartType(sums.dtype())), dtype);
}

// A scatter adds its terms one by one, so it needs a wide type.
DType Widest(DType dtype) {
  return IsComplex(dtype) ? DType::kC128 : IsFloat(dtype) ? DType::kF64 : DType::kI64;
}

// One table of sums for each line along the last axis.
Tensor Tables(const Tensor& bins, const Tensor& terms, int64_t length) {
  const int64_t axis = bins.rank() - 1;
  const Tensor zeros = Full(bins.place(), 0, terms.dtype(), WithSize(bins.shape(), axis, length));
  return PutAlongAxis(Op::kScatterAdd, zeros, bins, terms, axis, ir::IndexMode::kChecked);
}

Tensor SumInParts(const Tensor& bins, const Tensor& terms, int64_t length) {
  const int64_t count = bins.element_count();
  const int64_t parts = std::min(count / std::max(kMinPart, kMinTermsPerBin * length), kMaxParts);
  if (parts < 2) return Tables(bins, terms, length);
  const int64_t whole = count / parts * parts;
  const auto cut = [&](const Tensor& x) {
    return Reshape(Between(x, 0, 0, whole), {parts, whole / parts});
  };
  const Tensor sums = Reduce(Op::kSum, Tables(cut(bins), cut(terms), length), Axes::One(0), false);
  if (whole == count) return sums;
  return sums + Tables(Between(bins, 0, whole), Between(terms, 0, whole), length);
}

}  // namespace

Tensor ReduceSegments(Op op, const Tensor& values, const Tensor& offsets, int64_t axis) {
  const DType dtype = values.dtype();
  if (!Accepts(Info(op).domain, op == Op::kSegmentSum ? PartType(dtype) : dtype)) {
    Fail(ErrorCode::kType, "needs ", op == Op::kSegmentSum ? "" : "real ", "numbers, but got ",
         values.Describe());
  }
  const ir::Shape shape = WithSize(values.shape(), axis, offsets.element_count() - 1);
  CheckShape(shape);
  if (shape[axis] == 0 && values.shape()[axis] != 0)
    Fail(ErrorCode::kValue, "one offset makes no segment for the elements of ", values.Describe());
  Tensor wide = Cast(values, ComputeType(dtype));
  Tensor ends = offsets;
  if (values.shape()[axis] == 0 && shape[axis] != 0) {
    // No trace has an empty operand, so the last segment gets one neutral element.
    const Tensor neutral =
        RecordConstant(wide.place(), Identity(Combiner(op), PartType(wide.dtype())));
    wide = Concat({wide, BroadcastTo(Cast(neutral, wide.dtype()), WithSize(shape, axis, 1))}, axis);
    const Tensor is_last = Equal(RecordIota(offsets.place(), shape[axis] + 1), shape[axis]);
    ends = Where(Equal(offsets, 0), Cast(is_last, DType::kI64), -1);
  }
  return Cast(
      Record({op, wide.dtype(), shape, Encode(ir::Segments{axis}), OpLabel::slots()}, ends, wide),
      dtype);
}

// Marks where each segment ends, and counts the marks. A bad offset marks a place out of range.
Tensor SegmentIds(const Tensor& offsets, int64_t size) {
  const Tensor ends = Between(offsets, 0, 1);
  const Tensor spans_axis =
      Equal(Between(offsets, 0, 0, 1), 0) & Equal(Between(offsets, 0, -1), size);
  const Tensor places = Where(spans_axis & (Lengths(offsets) >= 0), ends, size + 1);
  const Tensor marks = Put(Op::kScatterAdd, Full(offsets.place(), 0, DType::kI64, {size + 1}),
                           places, HostScalar(offsets.place(), 1), 0);
  return Between(Scan(Op::kCumulativeSum, marks, 0), 0, 0, size);
}

Tensor SegmentReduce(const Tensor& values, const Tensor& offsets, SegmentOp op, int64_t axis) {
  axis = ResolveAxis(values, axis);
  const bool widens = op == SegmentOp::kSum || op == SegmentOp::kProd;
  return ReduceEach(op, widens ? ForSumming(values, std::nullopt) : values,
                    AsOffsets(offsets, values), axis, 0);
}

Tensor EmbeddingBag(const Tensor& table, const Tensor& indices, const Tensor& offsets,
                    const Tensor& weights, SegmentOp op) {
  if (indices.rank() != 1 || (weights && weights.shape() != indices.shape())) {
    Fail(ErrorCode::kValue, "needs a vector of indices, and a weight for each if any, but got ",
         indices.Describe(), weights ? " and " + weights.Describe() : "");
  }
  Tensor rows = TakeFromStart(table, Joining(indices, table), ResolveAxis(table, 0));
  if (weights) rows = Along(weights, table, 0) * std::move(rows);
  const Tensor bounds = AsOffsets(offsets, rows);
  const Tensor bags = ReduceEach(op, rows, bounds, 0, 1);
  if (op != SegmentOp::kMax && op != SegmentOp::kMin) return bags;
  return Where(Along(Equal(Lengths(bounds), 0), bags, 0), FullLike(bags, 0), bags);
}

Tensor SumBins(const Tensor& bins, int64_t length, const Tensor& weights) {
  if (bins.rank() != 1 || (weights && weights.shape() != bins.shape())) {
    Fail(ErrorCode::kValue, "needs a vector of bins, and a weight for each if any, but got ",
         bins.Describe(), weights ? " and " + weights.Describe() : "");
  }
  CheckShape({length});
  const Tensor places = AsIndices(weights ? Joining(bins, weights) : bins);
  const Tensor terms = weights ? Cast(weights, Widest(weights.dtype()))
                               : Full(places.place(), 1, DType::kI64, places.shape());
  const Tensor sums = SumInParts(places, terms, length);
  return weights ? Cast(sums, weights.dtype()) : sums;
}

}  // namespace stitchjit::capture
