// Sorting, searching and sets, composed from the primitives argsort and searchsorted.
#include "capture/ops/public/sorting.h"

#include <algorithm>
#include <utility>

#include "capture/host/to_host.h"
#include "capture/ops/complex/complex.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/sync/sync.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// The cumulative count of a vector's nonzero elements.
Tensor RunningCount(const Tensor& line) {
  return Scan(Op::kCumulativeSum, Cast(Truth(line), DType::kI64), 0);
}

// The positions at which a running count first reaches 1, 2, 3... The last of equal indices wins a
// scatter, so the positions are scattered in reverse.
Tensor WhereItRises(const Tensor& counts) {
  Place& place = counts.place();
  if (counts.element_count() == 0) return counts;
  Evaluate({counts.node});
  const Tensor blank = Full(place, 0, DType::kI64, {ReadInteger(Between(counts, 0, -1)) + 1});
  const Tensor positions = RecordIota(place, counts.element_count());
  const Tensor firsts =
      Put(Op::kScatter, blank, Flip(counts, Axes::All()), Flip(positions, Axes::All()), 0);
  return Between(firsts, 0, 1);
}

}  // namespace

Tensor ArgSort(const Tensor& x, int64_t axis, bool descending) {
  axis = ResolveAxis(x, axis);
  if (x.shape()[axis] == 1) return Full(x.place(), 0, DType::kI64, x.shape());
  if (IsComplex(x.dtype())) {
    const Tensor minor = ArgSort(Imag(x), axis, descending);
    const Tensor major = ArgSort(TakeAlongAxis(Real(x), minor, axis), axis, descending);
    return TakeAlongAxis(minor, major, axis);
  }
  const Tensor lines = MoveAxes(x.Detached(), {axis}, {-1});
  using enum ir::ArgSort::Order;
  const ir::ArgSort sort{descending ? kDescending : kAscending};
  return MoveAxes(Record({Op::kArgSort, DType::kI64, lines.shape(), Encode(sort)}, lines), {-1},
                  {axis});
}

Tensor Sort(const Tensor& x, int64_t axis, bool descending) {
  return TakeAlongAxis(x, ArgSort(x, axis, descending), axis);
}

TopElements TopK(const Tensor& x, int64_t k, int64_t axis, bool largest) {
  const int64_t size = x.shape()[ResolveAxis(x, axis)];
  if (k < 0 || k > size) {
    Fail(ErrorCode::kValue, "k is ", k, ", but axis ", axis, " of ", x.Describe(), " has ", size,
         " elements");
  }
  const Tensor indices = Between(ArgSort(x, axis, largest), axis, 0, k);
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
  if (IsComplex(dtype) || list.element_count() < 2) {
    return Any(Equal(ExpandDims(values, -1), list), Axes::One(x.rank()), false);
  }
  const Tensor sorted = Sort(list, 0, false);
  const Tensor nearest = Minimum(SearchSorted(sorted, values, false), list.element_count() - 1);
  return Equal(Take(sorted, nearest, 0), values);
}

Tensor FlatNonzero(const Tensor& x) { return WhereItRises(RunningCount(Flatten(x))); }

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

UniqueElements Unique(const Tensor& x) {
  const Tensor line = Flatten(x);
  const Tensor order = ArgSort(line, 0, false);
  const Tensor sorted = Take(line, order, 0);
  const Tensor first = Full(x.place(), 1, DType::kBool, Between(line, 0, 0, 1).shape());
  const Tensor groups =
      RunningCount(Concat({first, NotEqual(Between(sorted, 0, 1), Between(sorted, 0, 0, -1))}, 0));
  const Tensor starts = WhereItRises(groups);
  const Tensor end =
      Full(x.place(), HostScalar(x.place(), x.element_count()), DType::kI64, first.shape());
  return {.values = Take(sorted, starts, 0),
          .indices = Take(order, starts, 0),
          .inverse_indices =
              Reshape(Put(Op::kScatter, FullLike(order, 0), order, groups - 1, 0), x.shape()),
          .counts = Concat({Between(starts, 0, 1), end}, 0) - starts};
}

}  // namespace stitchjit::capture
