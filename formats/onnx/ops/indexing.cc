// Ops that take and put elements by index, and that select or sort them.
#include "capture/ops/indexing.h"

#include <algorithm>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/public/sorting.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

Value RunGather(const Operation& op) {
  const Value& data = op.value(0);
  const Value& indices = op.value(1);
  const int64_t axis = op.Axis();
  if (!indices.known()) return Take(op[0], op[1], axis);
  const ir::Integers from = data.shape();
  ir::Shape positions = indices.Integers();
  for (int64_t& position : positions) {
    if (position < -from[axis] || position >= from[axis]) {
      Fail(ErrorCode::kIndex, "index ", position, " is out of range for axis ", axis, " of ",
           ir::Describe(data.dtype(), from));
    }
    position += position < 0 ? from[axis] : 0;
  }
  const ir::Shape shape = Joined({from.first(axis), indices.shape(), from.subspan(axis + 1)});
  if (data.known() && IsSmall(shape)) {
    Known result{data.dtype(), shape, {}, data.known()->varies || indices.known()->varies};
    const int64_t length = CountOver(from, axis + 1);
    for (int64_t row = 0; row < CountOver(from, 0, axis); ++row) {
      for (const int64_t position : positions) {
        std::copy_n(data.known()->bits.begin() + (row * from[axis] + position) * length, length,
                    std::back_inserter(result.bits));
      }
    }
    return Value(std::move(result));
  }
  if (positions.size() != 1) return Take(op[0], op[1], axis);
  return Reshape(Between(op[0], axis, positions[0], positions[0] + 1), shape);
}

// Indices may cover less than all of the data's other axes.
std::vector<Range> Covered(const Tensor& data, const Tensor& indices, int64_t axis) {
  std::vector<Range> ranges;
  for (int64_t i = 0; i < data.rank(); ++i) {
    if (i != axis && indices.shape()[i] < data.shape()[i])
      ranges.push_back({i, 0, indices.shape()[i], 1});
  }
  return ranges;
}

Value RunGatherElements(const Operation& op) {
  const Tensor data = op[0];
  const Tensor indices = op.OfRank(1, data.rank());
  return TakeAlongAxis(Slice(data, Covered(data, indices, op.Axis())), indices, op.Axis());
}

// The last axis of the indices has a position on each of the data's axes from `first`. Returns the
// positions in those axes flattened, and sets `end` to the axis after them.
Tensor FlatPositions(const Tensor& data, const Tensor& indices, int64_t first, int64_t& end) {
  end = first + indices.shape().back();
  if (end > data.rank() || first >= indices.rank() ||
      !std::equal(data.shape().begin(), data.shape().begin() + first, indices.shape().begin())) {
    Fail(ErrorCode::kValue, "the indices ", indices.Describe(), " do not suit ", data.Describe());
  }
  Tensor flat =
      Full(data.place(), 0, DType::kI64, ir::Integers(indices.shape()).first(indices.rank() - 1));
  for (int64_t axis = first; axis < end; ++axis) {
    const int64_t size = data.shape()[axis];
    flat = flat * size + Checked(At(indices, -1, axis - first), size, true);
  }
  return flat;
}

Value RunGatherND(const Operation& op) {
  const Tensor data = op[0];
  const int64_t first = op.Integer("batch_dims");
  int64_t end = 0;
  const Tensor flat = FlatPositions(data, op.OfRank(1, 1, ir::kMaxRank), first, end);
  const ir::Integers shape = data.shape();
  const int64_t batch = CountOver(shape, 0, first);
  const Tensor picked =
      TakeAlongAxis(Reshape(data, {batch, CountOver(shape, first, end), CountOver(shape, end)}),
                    Reshape(flat, {batch, CountOver(flat.shape(), first), 1}), 1);
  return Reshape(picked, Joined({flat.shape(), shape.subspan(end)}));
}

// A cumulative product that starts again at each new key. The keys are sorted.
Tensor ProductsOfRuns(const Tensor& keys, const Tensor& x, int64_t axis) {
  return ScanByDoubling(x, axis, [&](const Tensor& earlier, const Tensor& later) {
    const int64_t count = later.shape()[axis];
    const Tensor same = Equal(Between(keys, axis, 0, count), Between(keys, axis, -count));
    return later * Where(same, earlier, 1);
  });
}

// Among equal indices the last update wins, so max, min and mul sort the winning update to the end.
Tensor Scattered(const Operation& op, const Tensor& x, const Tensor& indices, const Tensor& updates,
                 int64_t axis) {
  const std::string_view reduction = op.Text("reduction");
  if (reduction == "none") return PutAlongAxis(Op::kScatter, x, indices, updates, axis);
  if (reduction == "add") return PutAlongAxis(Op::kScatterAdd, x, indices, updates, axis);
  if (reduction == "mean") {
    const Tensor wide = Cast(x, IsFloat(x.dtype()) ? ComputeType(x.dtype()) : DType::kF64);
    const Tensor one = HostScalar(x.place(), 1);
    const Tensor mean = PutAlongAxis(Op::kScatterAdd, wide, indices, updates, axis) /
                        PutAlongAxis(Op::kScatterAdd, FullLike(wide, 1), indices, one, axis);
    return Cast(IsFloat(x.dtype()) ? mean : Unary(Op::kFloor, mean), x.dtype());
  }
  const Tensor targets = BroadcastTo(Checked(indices, x.shape()[axis], true), updates.shape());
  const Tensor order = ArgSort(reduction == "mul"         ? targets
                               : reduction == "max"       ? updates
                               : IsFloat(updates.dtype()) ? -updates
                                                          : ~updates,
                               axis, false);
  const Tensor keys = TakeAlongAxis(targets, order, axis);
  const Tensor sorted = TakeAlongAxis(updates, order, axis);
  if (reduction == "mul")
    return x * PutAlongAxis(Op::kScatter, FullLike(x, 1), keys, ProductsOfRuns(keys, sorted, axis),
                            axis);
  // As in ONNX Runtime, an update replaces a NaN.
  const Tensor best = PutAlongAxis(Op::kScatter, x, keys, sorted, axis);
  return Where(reduction == "max" ? x > best : x < best, x, best);
}

Value RunScatterElements(const Operation& op) {
  const Tensor data = op[0];
  const Tensor indices = op.OfRank(1, data.rank());
  RequireShape(op[2], indices.shape(), "updates");
  const std::vector<Range> covered = Covered(data, indices, op.Axis());
  const Tensor result = Scattered(op, Slice(data, covered), indices, op[2], op.Axis());
  return covered.empty() ? result : SliceUpdate(data, covered, result);
}

Value RunScatterND(const Operation& op) {
  const Tensor data = op[0];
  int64_t end = 0;
  const Tensor flat = FlatPositions(data, op.OfRank(1, 1, ir::kMaxRank), 0, end);
  const ir::Integers shape = data.shape();
  RequireShape(op[2], Joined({flat.shape(), shape.subspan(end)}), "updates");
  const int64_t count = flat.element_count();
  const int64_t length = CountOver(shape, end);
  return Reshape(Scattered(op, Reshape(data, {CountOver(shape, 0, end), length}),
                           Reshape(flat, {count, 1}), Reshape(op[2], {count, length}), 0),
                 shape);
}

Value RunTensorScatter(const Operation& op) {
  const Tensor cache = op[0];
  const Tensor update = op.OfRank(1, cache.rank());
  const int64_t axis = op.Axis();
  const int64_t size = cache.shape()[axis];
  Tensor positions = PositionsAlong(op.place(), update.shape(), axis);
  if (const Tensor starts = op.Optional(2)) positions = positions + Along(starts, 0, cache.rank());
  if (op.Text("mode") == "circular") positions = Apply(Op::kRemainder, positions, size);
  return PutAlongAxis(Op::kScatter, cache, Checked(positions, size, false), update, axis);
}

Value RunOneHot(const Operation& op) {
  const int64_t axis = op.Axis(1);
  const int64_t depth = ir::Scalar::FromDouble(DType::kI64, op.Real("depth")).AsInteger();
  const Tensor values = op[2];
  RequireShape(values, {2}, "values");
  const Tensor indices = ExpandDims(Cast(op[0], DType::kI64), axis);
  const Tensor all = PositionsAlong(op.place(), WithSize(indices.shape(), axis, depth), axis);
  const Tensor hot = Where(indices < 0, indices + depth, indices);
  return Where(Equal(hot, all), At(values, 0, 1), At(values, 0, 0));
}

Value RunReverseSequence(const Operation& op) {
  const Tensor x = op[0];
  const int64_t time = AxisAmong(x.rank(), op.Integer("time_axis"));
  const Tensor lengths = Along(op[1], op.Integer("batch_axis"), x.rank());
  const Tensor steps = PositionsAlong(op.place(), x.shape(), time);
  return TakeAlongAxis(x, Where(steps < lengths, lengths - 1 - steps, steps), time);
}

Value RunCompress(const Operation& op) {
  const Tensor x = op.Has("axis") ? op[0] : Flatten(op[0]);
  const int64_t axis = op.Has("axis") ? op.Axis() : 0;
  return Take(x, FlatNonzero(Between(Flatten(op[1]), 0, 0, x.shape()[axis])), axis);
}

// As in ONNX Runtime, a scalar counts as a vector.
Value RunNonZero(const Operation& op) {
  const Tensor x = op[0];
  return Stack(Nonzero(x.rank() == 0 ? Flatten(x) : x), 0);
}

Value RunTopK(const Operation& op) {
  const auto [values, indices] = TopK(op[0], op.Integer("k"), op.Axis(), op.Flag("largest"));
  op.Set(1, indices);
  return values;
}

// A number for each slice along the axis, such that they sort and compare as the slices do.
Tensor RanksOfSlices(const Tensor& x, int64_t axis) {
  const int64_t count = x.shape()[axis];
  const Tensor rows =
      Reshape(MoveAxes(x, {axis}, {0}), {count, ir::ElementCount(WithSize(x.shape(), axis, 1))});
  Tensor ranks = Full(x.place(), 0, DType::kI64, {count});
  for (int64_t column = 0; count > 1 && column < rows.shape()[1]; ++column)
    ranks = Unique(ranks * count + Unique(At(rows, 1, column)).inverse_indices).inverse_indices;
  return ranks;
}

Value RunUnique(const Operation& op) {
  const int64_t axis = op.Has("axis") ? op.Axis() : 0;
  const Tensor x = op.Has("axis") ? op[0] : Flatten(op[0]);
  UniqueElements unique = Unique(x.rank() == 1 ? x : RanksOfSlices(x, axis));
  if (!op.Flag("sorted")) {
    const Tensor order = ArgSort(unique.indices, 0, false);
    unique.indices = Take(unique.indices, order, 0);
    unique.inverse_indices = Take(ArgSort(order, 0, false), unique.inverse_indices, 0);
    unique.counts = Take(unique.counts, order, 0);
  }
  return op.SetAll(
      {Take(x, unique.indices, axis), unique.indices, unique.inverse_indices, unique.counts});
}

constexpr std::string_view kScatter =
    "data indices updates -> output; axis=0 reduction=none|add|mul|max|min|mean";

constexpr Definition kOps[] = {
    {"Compress", 9, "input condition -> output; axis", RunCompress},
    {"Gather", 1, "data indices -> output; axis=0", RunGather},
    {"GatherElements", 11, "data indices -> output; axis=0", RunGatherElements},
    {"GatherND", 11, "data indices -> output; batch_dims:size=0", RunGatherND},
    {"NonZero", 9, "X -> Y", RunNonZero},
    {"OneHot", 9, "indices depth values -> output; axis=-1", RunOneHot},
    {"ReverseSequence", 10, "input sequence_lens -> Y; batch_axis=1 time_axis=0",
     RunReverseSequence},
    {"Scatter", 9, kScatter, RunScatterElements},
    {"ScatterElements", 11, kScatter, RunScatterElements},
    {"ScatterND", 11, "data indices updates -> output; reduction=none|add|mul|max|min|mean",
     RunScatterND},
    {"TensorScatter", 24,
     "past_cache update write_indices? -> present_cache; axis=-2 mode=linear|circular",
     RunTensorScatter},
    {"TopK", 1, "X k? -> Values Indices; axis=-1 k! largest=1 sorted=1", RunTopK},
    {"Unique", 11, "X -> Y indices inverse_indices counts; axis sorted=1", RunUnique},
};

}  // namespace

Definitions IndexingOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
