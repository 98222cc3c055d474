// Sorting, searching and sets, composed from the primitives argsort and searchsorted. A CPU has
// algorithms of its own for most; see cpu/algorithm.h.
#include "capture/ops/public/sorting.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "capture/ops/complex/complex.h"
#include "capture/ops/cpu/integers.h"
#include "capture/ops/cpu/lines.h"
#include "capture/ops/cpu/mask.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/public/segments.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/sync/sync.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// Applies `along_last` to x with `axis` moved to the end, and moves the result's last axis back.
Tensor Along(const Tensor& x, int64_t axis, absl::FunctionRef<Tensor(const Tensor&)> along_last) {
  if (axis == x.rank() - 1) return along_last(x);
  return MoveAxes(along_last(MoveAxes(x, {axis}, {-1})), {-1}, {axis});
}

// The positions that would sort an axis. Those after the first `kept` may be left out.
Tensor LeadingPositions(const Tensor& x, int64_t axis, bool descending, int64_t kept) {
  if (x.shape()[axis] == 1) return Full(x.place(), 0, DType::kI64, WithSize(x.shape(), axis, kept));
  if (IsComplex(x.dtype())) {
    const Tensor minor = ArgSort(Imag(x), axis, descending);
    const Tensor major = TakeAlongAxis(Real(x), minor, axis);
    return TakeAlongAxis(minor, LeadingPositions(major, axis, descending, kept), axis);
  }
  return Along(x.Detached(), axis, [&](const Tensor& lines) {
    if (cpu::CanSort(lines, x.rank() - 1)) return cpu::ArgSort(lines, descending, kept);
    using enum ir::ArgSort::Order;
    const ir::ArgSort sort{descending ? kDescending : kAscending};
    return Record({Op::kArgSort, DType::kI64, lines.shape(), Encode(sort)}, lines);
  });
}

// The rank, counted from 0.
int64_t ResolveRank(const Tensor& x, int64_t rank, int64_t axis) {
  const int64_t size = x.shape()[axis];
  if (size > 0 && (rank < -size || rank >= size)) {
    Fail(ErrorCode::kValue, "kth is ", rank, ", but axis ", axis, " of ", x.Describe(), " has ",
         size, " elements");
  }
  return rank < 0 ? rank + size : rank;
}

// Whether each element of a sorted vector is the first of its value.
Tensor BeginsRun(const Tensor& sorted) {
  const int64_t first = std::min<int64_t>(sorted.element_count(), 1);
  return Concat({Full(sorted.place(), 1, DType::kBool, {first}),
                 NotEqual(Between(sorted, 0, 1), Between(sorted, 0, 0, -1))},
                0);
}

}  // namespace

Tensor ArgSort(const Tensor& x, int64_t axis, bool descending) {
  axis = ResolveAxis(x, axis);
  return LeadingPositions(x, axis, descending, x.shape()[axis]);
}

Tensor Sort(const Tensor& x, int64_t axis, bool descending) {
  axis = ResolveAxis(x, axis);
  if (!cpu::CanSort(x, axis)) return TakeAlongAxis(x, ArgSort(x, axis, descending), axis);
  return Along(x, axis, [&](const Tensor& lines) { return cpu::Sort(lines, descending); });
}

Tensor OrderStatistics(const Tensor& x, const Tensor& ranks, int64_t axis) {
  axis = ResolveAxis(x, axis);
  const Tensor places = Joining(AsIndices(ranks), x);
  if (!cpu::CanSort(x, axis) || &places.place() != &x.place() || places.element_count() == 0)
    return Take(Sort(x, axis, false), places, axis);
  const Tensor selected =
      Along(x, axis, [&](const Tensor& lines) { return cpu::Select(lines, places); });
  return Reshape(selected, WithAxisReplaced(x, axis, ranks.shape()));
}

Tensor ArgPartition(const Tensor& x, int64_t kth, int64_t axis) {
  axis = ResolveAxis(x, axis);
  const int64_t rank = ResolveRank(x, kth, axis);
  if (IsComplex(x.dtype()) || x.element_count() == 0) return ArgSort(x, axis, false);
  return Along(x.Detached(), axis, [&](const Tensor& lines) {
    if (cpu::CanSort(lines, x.rank() - 1)) return cpu::ArgPartition(lines, rank);
    const Tensor pivot = Between(Sort(lines, -1, false), x.rank() - 1, rank, rank + 1);
    const auto exceeds = [](const Tensor& a, const Tensor& b) {
      return Cast((a > b) | (IsNan(a) & ~IsNan(b)), DType::kI32);
    };
    return ArgSort(exceeds(lines, pivot) - exceeds(pivot, lines), -1, false);
  });
}

Tensor Partition(const Tensor& x, int64_t kth, int64_t axis) {
  axis = ResolveAxis(x, axis);
  if (!cpu::CanSort(x, axis)) return TakeAlongAxis(x, ArgPartition(x, kth, axis), axis);
  const int64_t rank = ResolveRank(x, kth, axis);
  return Along(x, axis, [&](const Tensor& lines) { return cpu::Partition(lines, rank); });
}

TopElements TopK(const Tensor& x, int64_t k, int64_t axis, bool largest) {
  const int64_t size = x.shape()[ResolveAxis(x, axis)];
  if (k < 0 || k > size) {
    Fail(ErrorCode::kValue, "k is ", k, ", but axis ", axis, " of ", x.Describe(), " has ", size,
         " elements");
  }
  const Tensor indices = Between(LeadingPositions(x, ResolveAxis(x, axis), largest, k), axis, 0, k);
  return {TakeAlongAxis(x, indices, axis), indices};
}

Tensor SearchSorted(const Tensor& sorted, const Tensor& values, bool right) {
  if (sorted.rank() != 1)
    Fail(ErrorCode::kValue, "needs a sorted vector, but got ", sorted.Describe());
  const DType dtype = ComparisonType(sorted, values);
  if (IsComplex(dtype)) {
    Fail(ErrorCode::kType, "needs real numbers, but got ", sorted.Describe(), " and ",
         values.Describe());
  }
  const int64_t size = sorted.element_count();
  if (size == 0) return Full(sorted.place(), 0, DType::kI64, values.shape());
  const ir::Search search{right ? ir::Search::Side::kRight : ir::Search::Side::kLeft};
  const Tensor found =
      Record({Op::kSearch, DType::kI64, values.shape(), Encode(search)},
             BroadcastTo(Cast(sorted.Detached(), dtype), {std::max<int64_t>(size, 2)}),
             Cast(values.Detached(), dtype));
  return size == 1 ? Minimum(found, 1) : found;
}

Tensor IsIn(const Tensor& x, const Tensor& candidates) {
  const DType dtype = ComparisonType(x, candidates);
  const Tensor list = Flatten(Cast(candidates.Detached(), dtype));
  const Tensor values = Cast(x.Detached(), dtype);
  if (list.element_count() > 1 && &values.place() == &list.place() && SuitsAlgorithms(values))
    return cpu::IsIn(values, list);
  if (IsComplex(dtype) || list.element_count() < 2) {
    return Any(Equal(ExpandDims(values, -1), list), Axes::One(x.rank()), false);
  }
  const Tensor sorted = Sort(list, 0, false);
  const Tensor nearest = Minimum(SearchSorted(sorted, values, false), list.element_count() - 1);
  return Equal(Take(sorted, nearest, 0), values);
}

Tensor FlatNonzero(const Tensor& x) { return Mask(x).Positions(); }

std::vector<Tensor> Nonzero(const Tensor& x) {
  if (x.rank() == 0) Fail(ErrorCode::kValue, "needs at least 1 axis, but got ", x.Describe());
  std::vector<Tensor> positions(x.rank());
  positions[0] = FlatNonzero(x);
  for (int64_t axis = x.rank() - 1; axis > 0; --axis) {
    const Tensor outer = Apply(Op::kFloorDivide, positions[0], x.shape()[axis]);
    positions[axis] = std::exchange(positions[0], outer) - outer * x.shape()[axis];
  }
  return positions;
}

Tensor UniqueValues(const Tensor& x) {
  const Tensor sorted = Sort(Flatten(x), 0, false);
  Evaluate({sorted.node});  // Or else the sync for the mask would sort, and keep nothing.
  return Mask(BeginsRun(sorted)).Pick(sorted);
}

UniqueElements Unique(const Tensor& x) {
  const Tensor line = Flatten(x);
  const Tensor order = ArgSort(line, 0, false);
  const Tensor sorted = TakeInRange(line, order, 0);
  const Tensor begins = BeginsRun(sorted);
  Evaluate({order.node, sorted.node, begins.node});
  const Mask runs(begins);
  const Tensor starts = runs.Positions();
  const Tensor groups = Scan(Op::kCumulativeSum, Cast(begins, DType::kI64), 0) - 1;
  const Tensor end = Full(x.place(), HostScalar(x.place(), x.element_count()), DType::kI64,
                          {std::min<int64_t>(runs.count(), 1)});
  return {.values = runs.Pick(sorted),
          .indices = runs.Pick(order),
          .inverse_indices =
              Reshape(Put(Op::kScatter, FullLike(order, 0), order, groups, 0), x.shape()),
          .counts = Concat({Between(starts, 0, 1), end}, 0) - starts};
}

Tensor Bincount(const Tensor& x, const Tensor& weights, int64_t min_length) {
  if (!Accepts(ir::Domain::kBits, x.dtype()))
    Fail(ErrorCode::kType, "needs integers, but got ", x.Describe());
  if (x.rank() != 1) Fail(ErrorCode::kValue, "needs a vector, but got ", x.Describe());
  if (weights && weights.shape() != x.shape())
    Fail(ErrorCode::kValue, "the weights ", weights.Describe(), " must have the shape of ",
         x.Describe());
  if (x.element_count() == 0) return Full(x.place(), 0, DType::kI64, {min_length});
  const Tensor bins = Cast(weights ? Joining(x, weights) : x, DType::kI64);
  const auto [least, most] = BoundsOf(bins);
  if (least < 0 || most >= ir::kMaxElements) {
    Fail(ErrorCode::kValue, "needs integers that are at least 0 and below 2^56, but got ",
         least < 0 ? least : most);
  }
  const int64_t length = std::max(most + 1, min_length);
  if (!weights && SuitsAlgorithms(bins)) return cpu::CountEach(bins, length);
  return SumBins(bins, length, weights ? Cast(weights, DType::kF64) : Tensor());
}

}  // namespace stitchjit::capture
