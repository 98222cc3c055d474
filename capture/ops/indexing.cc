#include "capture/ops/indexing.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "capture/ops/axes.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/index_map.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using ir::IndexMode;

// Ranges as the primitives take them: a slice that is in bounds and ascends, and then a flip.
struct ResolvedRanges {
  ir::Shape shape;
  ir::Slice slice;
  Numbers slots;
  ir::AxisSet flipped = 0;
};

ResolvedRanges ResolveRanges(const Tensor& x, absl::Span<const Range> ranges) {
  ir::Shape axes;
  for (const Range& range : ranges) axes.push_back(range.axis);
  ResolvedRanges resolved{x.shape(), {Axes::Listed(axes).Of(x), 0}, Numbers(2 * ranges.size())};
  for (const auto& [given_axis, given_start, given_stop, step] : ranges) {
    const int64_t axis = ResolveAxis(x, given_axis);
    if (step == 0)
      Fail(ErrorCode::kValue, "the step on axis ", axis, " of ", x.Describe(), " is 0");
    const auto [start, count] = ClampRange(x.shape()[axis], given_start, given_stop, step);
    const int64_t stride = count > 1 ? std::abs(step) : 1;
    resolved.slots[resolved.slice.start_slot(axis)] =
        step < 0 ? start - (count - 1) * stride : start;
    resolved.slots[resolved.slice.step_slot(axis)] = stride;
    resolved.shape[axis] = count;
    if (step < 0) resolved.flipped |= ir::AxisBit(axis);
    if (stride != 1) resolved.slice.stepped |= ir::AxisBit(axis);
  }
  return resolved;
}

// The shape of the elements that `indices` pick along `axis`.
ir::Shape PickedShape(const Tensor& x, const Tensor& indices, int64_t axis, bool x_broadcasts) {
  ir::Shape shape = indices.shape();
  bool matches = indices.rank() == x.rank();
  for (int64_t i = 0; matches && i < x.rank(); ++i) {
    if (i == axis) continue;
    if (shape[i] == 1) shape[i] = x.shape()[i];
    matches = shape[i] == x.shape()[i] || (x_broadcasts && x.shape()[i] == 1);
  }
  if (!matches) {
    Fail(ErrorCode::kValue, "indices ", indices.Describe(), " must have the rank of ", x.Describe(),
         ", and broadcast with it except on axis ", axis);
  }
  CheckShape(shape);
  if (x.shape()[axis] == 0 && ir::ElementCount(shape) != 0) {
    Fail(ErrorCode::kIndex, "every index is out of range for axis ", axis, " of ", x.Describe());
  }
  return shape;
}

// Indices of any shape, laid along one axis of x.
Tensor AlongAxis(const Tensor& x, const Tensor& indices, int64_t axis) {
  return Reshape(AsIndices(indices),
                 WithSize(ir::Shape(x.rank(), 1), axis, indices.element_count()));
}

Tensor RecordGather(const Tensor& x, const Tensor& indices, int64_t axis, IndexMode mode) {
  const ir::Shape shape = PickedShape(x, indices, axis, true);
  return Record({Op::kGather, x.dtype(), shape, Encode(ir::Gather{{axis, mode}}), OpLabel::slots()},
                x, AsIndices(indices));
}

// Empty `axes` are the first ones, and empty `steps` are 1.
absl::InlinedVector<Range, 4> ToRanges(ir::Integers axes, ir::Integers starts, ir::Integers stops,
                                       ir::Integers steps) {
  absl::InlinedVector<Range, 4> ranges;
  for (int64_t i = 0; i < std::ssize(starts); ++i)
    ranges.push_back(
        {axes.empty() ? i : axes[i], starts[i], stops[i], steps.empty() ? 1 : steps[i]});
  return ranges;
}

}  // namespace

std::pair<int64_t, int64_t> ClampRange(int64_t size, int64_t start, int64_t stop, int64_t step) {
  const int64_t lowest = step < 0 ? -1 : 0;
  const auto clamp = [&](int64_t i) {
    return std::clamp(i < 0 ? i + size : i, lowest, size + lowest);
  };
  const int64_t first = clamp(start), end = clamp(stop);
  return {first, step == 1 ? std::max<int64_t>(end - first, 0)
                           : static_cast<int64_t>(RangeLength(first, end, step))};
}

Tensor AsIndices(const Tensor& indices) {
  if (!IsInteger(indices.dtype())) {
    Fail(ErrorCode::kType, "needs integer indices, but got ", indices.Describe());
  }
  // A u64 of 2^63 or more must not wrap to a negative index, which could be valid.
  const bool wraps = indices.dtype() == DType::kU64;
  return Cast(wraps ? Minimum(indices, std::numeric_limits<int64_t>::max()) : indices, DType::kI64);
}

ir::Shape WithAxisReplaced(const Tensor& x, int64_t axis, const ir::Shape& replacement) {
  ir::Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis), replacement.begin(), replacement.end());
  return shape;
}

Tensor Slice(Tensor x, absl::Span<const Range> ranges) {
  if (ranges.empty()) return x;
  const ResolvedRanges resolved = ResolveRanges(x, ranges);
  const DType dtype = x.dtype();
  x = Record({Op::kSlice, dtype, resolved.shape, Encode(resolved.slice), resolved.slots},
             std::move(x));
  return resolved.flipped == 0 ? std::move(x)
                               : Flip(std::move(x), Axes::Resolved(resolved.flipped));
}

Tensor SliceUpdate(const Tensor& x, absl::Span<const Range> ranges, const Tensor& values) {
  const IndexMap map(Slice(IndexMap::Identity(x).positions(), ranges).node);
  return Write(x, map, BroadcastTo(Coerce(values, x.dtype()), map.shape()));
}

Tensor Concat(absl::Span<const Tensor> parts, int64_t axis) {
  if (parts.empty()) Fail(ErrorCode::kValue, "needs at least one tensor");
  axis = ResolveAxis(parts[0], axis);
  ir::Shape shape = WithSize(parts[0].shape(), axis, 0);
  DType dtype = parts[0].dtype();
  for (const Tensor& part : parts) {
    if (part.rank() != parts[0].rank() || WithSize(part.shape(), axis, shape[axis]) != shape) {
      Fail(ErrorCode::kValue, "cannot join ", parts[0].Describe(), " and ", part.Describe(),
           " along axis ", axis, "; their other sizes must match");
    }
    shape[axis] += part.shape()[axis];
    CheckShape(shape);
    dtype = Promote(dtype, part.dtype());
  }
  std::vector<Tensor> operands;
  for (const Tensor& part : parts) {
    if (part.shape()[axis] != 0 || shape[axis] == 0) operands.push_back(Cast(part, dtype));
  }
  Tensor joined = operands.size() == 1
                      ? operands[0]
                      : RecordMany({Op::kConcat, dtype, shape, Encode(ir::Concat{axis})},
                                   absl::MakeSpan(operands));
  // A part with no elements stays on the tape, so that what it came from gets a gradient of zeros.
  for (const Tensor& part : parts) {
    if (part.tape && part.shape()[axis] == 0 && shape[axis] != 0)
      joined =
          Where(HostScalar(joined.place(), true), joined, Sum(part, Axes::All(), dtype, false));
  }
  return joined;
}

Tensor Stack(absl::Span<const Tensor> parts, int64_t axis) {
  std::vector<Tensor> expanded;
  for (const Tensor& part : parts) {
    if (part.shape() != parts[0].shape()) {
      Fail(ErrorCode::kValue, parts[0].Describe(), " and ", part.Describe(), " differ in shape");
    }
    expanded.push_back(ExpandDims(part, axis));
  }
  return Concat(expanded, axis);
}

Tensor TakeAlongAxis(const Tensor& x, const Tensor& indices, int64_t axis) {
  return RecordGather(x, indices, ResolveAxis(x, axis), IndexMode::kWrapped);
}

Tensor Take(const Tensor& x, const Tensor& indices, int64_t axis) {
  axis = ResolveAxis(x, axis);
  return Reshape(TakeAlongAxis(x, AlongAxis(x, indices, axis), axis),
                 WithAxisReplaced(x, axis, indices.shape()));
}

Tensor TakeInRange(const Tensor& x, const Tensor& indices, int64_t axis) {
  return RecordGather(x, AlongAxis(x, indices, axis), axis, IndexMode::kUnchecked);
}

Tensor TakeFromStart(const Tensor& x, const Tensor& indices, int64_t axis) {
  return RecordGather(x, AlongAxis(x, indices, axis), axis, IndexMode::kChecked);
}

Tensor Checked(const Tensor& indices, int64_t size, bool from_the_end) {
  const Tensor all =
      WithRank(RecordIota(indices.place(), size), std::max<int64_t>(indices.rank(), 1));
  const Tensor given = WithRank(AsIndices(indices), all.rank());
  const IndexMode mode = from_the_end ? IndexMode::kWrapped : IndexMode::kChecked;
  return Reshape(RecordGather(all, given, all.rank() - 1, mode), indices.shape());
}

Tensor PutAlongAxis(Op op, const Tensor& x, const Tensor& indices, const Tensor& values,
                    int64_t axis, IndexMode mode) {
  axis = ResolveAxis(x, axis);
  const Tensor updates =
      BroadcastTo(Coerce(values, x.dtype()), PickedShape(x, indices, axis, false));
  const auto attributes = Encode(ir::Scatter{{axis, mode}});
  const Primitive primitive{op, x.dtype(), x.shape(), attributes, OpLabel::slots()};
  if (updates.element_count() == 0)
    return RecordTrivial(primitive, {x, AsIndices(indices), updates}, x);
  return Record(primitive, x, AsIndices(indices), updates);
}

Tensor Put(Op op, const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  axis = ResolveAxis(x, axis);
  const Tensor spread =
      BroadcastTo(Coerce(values, x.dtype()), WithAxisReplaced(x, axis, indices.shape()));
  return PutAlongAxis(op, x, AlongAxis(x, indices, axis),
                      Reshape(spread, WithSize(x.shape(), axis, indices.element_count())), axis);
}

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

}  // namespace stitchjit::capture
