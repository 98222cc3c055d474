// Ops that measure tensors, make them from numbers, and rearrange their elements.
#include <algorithm>
#include <numeric>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/arranging.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// A bound of a slice: from the end if it is negative, and then clamped.
int64_t Bound(int64_t given, int64_t size, int64_t least, int64_t most) {
  return std::min(std::max(given < 0 ? given + size : given, least), most);
}

// The listed axes from 0, or without a list the first `count`.
ir::Shape ListedAxes(const Operation& op, size_t count) {
  ir::Shape axes = op.Integers("axes");
  if (!op.Has("axes")) {
    axes.resize(count);
    std::iota(axes.begin(), axes.end(), 0);
  }
  RequireLength(axes.size(), count, "axes");
  for (int64_t& axis : axes) axis = AxisAmong(std::ssize(op.value(0).shape()), axis);
  return axes;
}

ir::AxisSet SetOf(ir::Integers axes, int64_t rank) {
  if (rank > ir::kMaxRank) Fail(ErrorCode::kValue, rank, " axes are more than ", ir::kMaxRank);
  ir::AxisSet set = 0;
  for (const int64_t axis : axes) {
    const ir::AxisSet bit = ir::AxisBit(AxisAmong(rank, axis));
    if ((set & bit) != 0) Fail(ErrorCode::kValue, "axes ", ir::Describe(axes), " name one twice");
    set |= bit;
  }
  return set;
}

Value RunShape(const Operation& op) {
  const ir::Shape& shape = op.value(0).shape();
  const int64_t rank = std::ssize(shape);
  const int64_t start = Bound(op.Integer("start"), rank, 0, rank);
  const int64_t end = op.Has("end") ? Bound(op.Integer("end"), rank, start, rank) : rank;
  return Value(Known{DType::kI64,
                     {end - start},
                     {shape.begin() + start, shape.begin() + end},
                     !op.value(0).known()});
}

Value RunSize(const Operation& op) {
  const uint64_t count = ir::ElementCount(op.value(0).shape());
  return Value(Known{DType::kI64, {}, {count}, !op.value(0).known()});
}

Value RunConstantOfShape(const Operation& op) {
  const Value given = op.Operand("value");
  return Broadcast(op.place(), given ? Reshaped(op.place(), given, {}) : Scalar(DType::kF32, 0),
                   op.Integers("input"), op.IsFixed("input"));
}

Value RunRange(const Operation& op) {
  const DType dtype = op.value(0).dtype();
  if (IsFloat(dtype))
    return ArangeReal(op.place(), dtype, op.Real("start"), op.Real("limit"), op.Real("delta"));
  const int64_t start = op.Integer("start");
  const int64_t limit = op.Integer("limit");
  const int64_t delta = op.Integer("delta");
  if (!op.IsFixed("start") || !op.IsFixed("limit") || !op.IsFixed("delta") || delta == 0 ||
      RangeLength(start, limit, delta) > Known::kMaxElements) {
    return Arange(op.place(), dtype, start, limit, delta);
  }
  Known range{dtype, {static_cast<int64_t>(RangeLength(start, limit, delta))}, {}};
  for (uint64_t i = 0; i < RangeLength(start, limit, delta); ++i)
    range.bits.push_back(ir::Scalar::FromInteger(dtype, start + i * delta).bits);
  return Value(std::move(range));
}

Value RunEyeLike(const Operation& op) {
  const Tensor x = op.OfRank(0, 2);
  return Eye(op.place(), op.Type("dtype", x.dtype()), x.shape()[0], x.shape()[1], op.Integer("k"));
}

Value RunReshape(const Operation& op) {
  const ir::Shape& from = op.value(0).shape();
  ir::Shape shape = op.Integers("shape");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !op.Flag("allowzero"))
      shape[axis] = from[AxisAmong(std::ssize(from), static_cast<int64_t>(axis))];
  }
  // Beside a 0, any size would do for -1. ONNX Runtime finds it from the sizes that are not 0.
  auto* const rest = std::ranges::find(shape, -1);
  if (rest != shape.end() && std::ranges::count(shape, 0) != 0 && ir::ElementCount(from) == 0) {
    int64_t size = 1;
    for (const int64_t n : from) size *= std::max<int64_t>(n, 1);
    for (const int64_t n : shape) size /= std::max<int64_t>(n, 1);
    *rest = size;
  }
  return Reshaped(op.place(), op.value(0), shape);
}

Value RunFlatten(const Operation& op) {
  const ir::Shape& shape = op.value(0).shape();
  const size_t axis = op.Integer("axis") == std::ssize(shape) ? shape.size() : op.Axis();
  return Reshaped(op.place(), op.value(0), {CountOver(shape, 0, axis), CountOver(shape, axis)});
}

Value RunSqueeze(const Operation& op) {
  const ir::Shape& from = op.value(0).shape();
  ir::AxisSet axes = 0;
  for (const int64_t axis : op.Integers("axes")) axes |= SetOf({axis}, std::ssize(from));
  ir::Shape shape;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (ir::Contains(axes, axis) && from[axis] != 1)
      Fail(ErrorCode::kValue, "axis ", axis, " of ", ir::Describe(from), " does not have size 1");
    if (axes == 0 ? from[axis] != 1 : !ir::Contains(axes, axis)) shape.push_back(from[axis]);
  }
  return Reshaped(op.place(), op.value(0), shape);
}

Value RunUnsqueeze(const Operation& op) {
  const ir::Shape listed = op.Integers("axes");
  ir::Shape shape = op.value(0).shape();
  const int64_t rank = std::ssize(shape) + std::ssize(listed);
  const ir::AxisSet axes = SetOf(listed, rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (ir::Contains(axes, axis)) shape.insert(shape.begin() + axis, 1);
  }
  return Reshaped(op.place(), op.value(0), shape);
}

Value RunExpand(const Operation& op) {
  ir::Shape shape = op.Integers("shape");
  BroadcastInto(shape, op.value(0).shape());  // If this fails, Broadcast reports it.
  return Broadcast(op.place(), op.value(0), shape, op.IsFixed("shape"));
}

Value RunTranspose(const Operation& op) {
  const int64_t rank = std::ssize(op.value(0).shape());
  ir::Shape order = op.Integers("perm");
  for (int64_t axis = op.Has("perm") ? 0 : rank; axis > 0;) order.push_back(--axis);
  const Known* const known = op.value(0).known();
  if (known == nullptr) return Permute(op[0], order);
  RequireLength(order.size(), rank, "perm");
  SetOf(order, rank);
  ir::Shape shape;
  ir::Shape strides;
  for (const int64_t axis : order) {
    shape.push_back(known->shape[AxisAmong(rank, axis)]);
    strides.push_back(ir::DenseStrides(known->shape)[AxisAmong(rank, axis)]);
  }
  return Value(Strided(*known, shape, strides, 0));
}

// The ranges are of distinct axes, with bounds that are clamped, so that -1 is before the start.
Value Sliced(Place& place, const Value& x, absl::Span<Range> ranges, bool is_fixed) {
  if (!x.known() || !is_fixed) {
    for (Range& range : ranges) range.stop = range.stop < 0 ? INT64_MIN : range.stop;
    return Slice(x.On(place), ranges);
  }
  ir::Shape shape = x.shape();
  ir::Shape strides = ir::DenseStrides(shape);
  int64_t offset = 0;
  for (const auto& [axis, start, stop, step] : ranges) {
    shape[axis] = static_cast<int64_t>(RangeLength(start, stop, step));
    offset += start * strides[axis];
    strides[axis] *= shape[axis] > 1 ? step : 0;
  }
  return Value(Strided(*x.known(), shape, strides, offset));
}

Value RunSlice(const Operation& op) {
  const ir::Shape& shape = op.value(0).shape();
  const ir::Shape starts = op.Integers("starts");
  const ir::Shape ends = op.Integers("ends");
  const ir::Shape axes = ListedAxes(op, starts.size());
  RequireLength(ends.size(), starts.size(), "ends");
  const ir::Shape steps = op.Integers("steps", starts.size(), 1);
  SetOf(axes, std::ssize(shape));
  absl::InlinedVector<Range, 4> ranges;
  for (size_t i = 0; i < starts.size(); ++i) {
    if (steps[i] == 0) Fail(ErrorCode::kValue, "a step is 0");
    const int64_t size = shape[axes[i]];
    const int64_t back = steps[i] < 0 ? 1 : 0;
    // Exporters write the greatest integer for "to the end", whichever way the step goes.
    const bool is_open = ends[i] == INT64_MAX || ends[i] == INT32_MAX;
    const int64_t end = is_open && back != 0 ? -1 : Bound(ends[i], size, -back, size - back);
    ranges.push_back({axes[i], Bound(starts[i], size, 0, size - back), end, steps[i]});
  }
  return Sliced(op.place(), op.value(0), absl::MakeSpan(ranges),
                op.IsFixed("starts") && op.IsFixed("ends") && op.IsFixed("steps"));
}

std::vector<Value> Parts(const Operation& op, ir::Integers lengths) {
  const int64_t axis = op.Axis();
  const int64_t size = op.value(0).shape()[axis];
  std::vector<Value> parts;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > size - start) break;
    Range range{axis, start, start + length, 1};
    parts.push_back(Sliced(op.place(), op.value(0), {&range, 1}, op.IsFixed("split")));
    start += length;
  }
  if (parts.size() == lengths.size() && start == size) return parts;
  Fail(ErrorCode::kValue, "cannot split ", size, " elements into ", ir::Describe(lengths));
}

// The lengths of `count` parts of `size`. Each is `length`, until too few elements are left.
ir::Shape EvenLengths(int64_t size, int64_t length, int64_t count) {
  ir::Shape lengths;
  for (; count > 0; --count) size -= lengths.emplace_back(std::min(length, size));
  return lengths;
}

Value RunSplit(const Operation& op) {
  const int64_t size = op.value(0).shape()[op.Axis()];
  const int64_t count = std::max<int64_t>(static_cast<int64_t>(op.output_count()), 1);
  if (op.Has("num_outputs")) RequireLength(count, op.Integer("num_outputs"), "outputs");
  const ir::Shape lengths =
      op.Has("split") ? op.Integers("split") : EvenLengths(size, (size + count - 1) / count, count);
  RequireLength(lengths.size(), count, "split");
  return op.SetAll(Parts(op, lengths));
}

Value RunSplitToSequence(const Operation& op) {
  constexpr int64_t kMaxParts = 1 << 20;
  if (op.Has("split") && !op.value(1).shape().empty())
    return Value(Parts(op, op.Integers("split")));
  const int64_t size = op.value(0).shape()[op.Axis()];
  const int64_t length = op.Has("split") ? op.Integer("split") : 1;
  if (length < 1 || size / length > kMaxParts)
    Fail(ErrorCode::kValue, "cannot split ", size, " elements into parts of ", length);
  std::vector<Value> parts = Parts(op, EvenLengths(size, length, RangeLength(0, size, length)));
  if (!op.Flag("keepdims")) {
    for (Value& part : parts) part = Squeeze(part.On(op.place()), Axes::One(op.Axis()));
  }
  return Value(std::move(parts));
}

// Nothing unless the parts are known, and join to a small result.
Value ConcatOnHost(const Operation& op) {
  for (size_t i = 1; i < op.input_count(); ++i) {
    if (op.value(i).shape().size() != op.value(0).shape().size()) return {};
  }
  const int64_t axis = op.Axis();
  Known result{op.value(0).dtype(), WithSize(op.value(0).shape(), axis, 0), {}};
  for (size_t i = 0; i < op.input_count(); ++i) {
    const Known* const part = op.value(i).known();
    if (!part || part->dtype != result.dtype ||
        WithSize(part->shape, axis, result.shape[axis]) != result.shape) {
      return {};
    }
    result.shape[axis] += part->shape[axis];
    result.varies |= part->varies;
  }
  if (!IsSmall(result.shape)) return {};
  for (int64_t row = 0; row < CountOver(result.shape, 0, axis); ++row) {
    for (size_t i = 0; i < op.input_count(); ++i) {
      const Known& part = *op.value(i).known();
      const int64_t length = CountOver(part.shape, axis);
      std::copy_n(part.bits.begin() + row * length, length, std::back_inserter(result.bits));
    }
  }
  return Value(std::move(result));
}

Value RunConcat(const Operation& op) {
  if (Value result = op.value(0).known() ? ConcatOnHost(op) : Value()) return result;
  absl::InlinedVector<Tensor, 4> parts;
  for (size_t i = 0; i < op.input_count(); ++i) parts.push_back(op[i]);
  return Concatenated(parts, op.Integer("axis"));
}

Value RunTile(const Operation& op) {
  const ir::Shape repeats = op.Integers("repeats");
  RequireLength(repeats.size(), op.value(0).shape().size(), "repeats");
  return Tile(op[0], repeats);
}

// `amounts` has the padding before each listed axis, and then after each. A negative amount crops.
Tensor Padded(Tensor x, ir::Integers axes, ir::Integers amounts, PadMode mode, const Tensor& fill) {
  ir::Shape before(x.rank());
  ir::Shape after(x.rank());
  SetOf(axes, x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = x.shape()[axes[i]];
    int64_t first = amounts[i];
    int64_t last = amounts[axes.size() + i];
    // Past the far end, it crops the constants that are put there.
    if (mode == PadMode::kConstant && first < -size && last > 0)
      last += std::exchange(first, -size) + size;
    if (mode == PadMode::kConstant && last < -size && first > 0)
      first += std::exchange(last, -size) + size;
    if (first < -size || last < -size - std::min<int64_t>(first, 0))
      Fail(ErrorCode::kValue, "the pads ", ir::Describe(amounts), " crop more than ", x.Describe());
    if (first < 0 || last < 0)
      x = Between(x, axes[i], -std::min<int64_t>(first, 0), size + std::min<int64_t>(last, 0));
    before[axes[i]] = std::max<int64_t>(first, 0);
    after[axes[i]] = std::max<int64_t>(last, 0);
  }
  return Pad(x, before, after, mode, fill);
}

Value RunPad(const Operation& op) {
  const ir::Shape pads = op.Integers("pads");
  const ir::Shape axes =
      ListedAxes(op, op.Has("axes") ? pads.size() / 2 : op.value(0).shape().size());
  RequireLength(pads.size(), 2 * axes.size(), "pads");
  const Value fill = op.Operand(op.Has("value") ? "value" : "constant_value");
  const std::string_view mode = op.Text("mode");
  return Padded(op[0], axes, pads,
                mode == "constant"  ? PadMode::kConstant
                : mode == "reflect" ? PadMode::kReflect
                : mode == "edge"    ? PadMode::kEdge
                                    : PadMode::kWrap,
                fill ? Cast(Reshape(fill.On(op.place()), {}), op.value(0).dtype()) : Tensor());
}

Value RunCenterCropPad(const Operation& op) {
  const ir::Shape sizes = op.Integers("shape");
  const ir::Shape axes = ListedAxes(op, sizes.size());
  CheckShape(sizes);
  ir::Shape amounts(2 * sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int64_t more = sizes[i] - op.value(0).shape()[axes[i]];
    amounts[i] = more / 2;
    amounts[sizes.size() + i] = more - more / 2;
  }
  return Padded(op[0], axes, amounts, PadMode::kConstant, {});
}

Value RunDepthToSpace(const Operation& op) {
  const Tensor x = op.OfRank(0, 4);
  const int64_t block = op.Integer("blocksize");
  const ir::Shape& s = x.shape();
  const int64_t depth = s[1] / (block * block);
  const Tensor blocks =
      op.Text("mode") == "DCR"
          ? Permute(Reshape(x, {s[0], block, block, depth, s[2], s[3]}), {0, 3, 4, 1, 5, 2})
          : Permute(Reshape(x, {s[0], depth, block, block, s[2], s[3]}), {0, 1, 4, 2, 5, 3});
  return Reshape(blocks, {s[0], depth, s[2] * block, s[3] * block});
}

Value RunSpaceToDepth(const Operation& op) {
  const Tensor x = op.OfRank(0, 4);
  const int64_t block = op.Integer("blocksize");
  const ir::Shape& s = x.shape();
  const Tensor split = Reshape(x, {s[0], s[1], s[2] / block, block, s[3] / block, block});
  const Tensor blocks = op.Text("mode") == "DCR" ? Permute(split, {0, 3, 5, 1, 2, 4})
                                                 : Permute(split, {0, 1, 3, 5, 2, 4});
  return Reshape(blocks, {s[0], s[1] * block * block, s[2] / block, s[3] / block});
}

Value RunTrilu(const Operation& op) {
  const int64_t offset = op.Has("k") ? op.Integer("k") : 0;
  return op.Flag("upper") ? Triu(op[0], offset) : Tril(op[0], offset);
}

constexpr std::string_view kBlocks = "input -> output; blocksize:count! mode=DCR|CRD";

constexpr Definition kOps[] = {
    {"CenterCropPad", 18, "input_data shape -> output_data; axes:integers", RunCenterCropPad},
    {"Concat", 4, "input inputs* -> concat_result; axis!", RunConcat},
    {"ConstantOfShape", 9, "input -> output; value:tensor", RunConstantOfShape},
    {"DepthToSpace", 1, kBlocks, RunDepthToSpace},
    {"Expand", 8, "input shape -> output", RunExpand},
    {"EyeLike", 9, "input -> output; dtype:dtype k=0", RunEyeLike},
    {"Flatten", 1, "input -> output; axis=1", RunFlatten},
    {"Identity", 1, "input -> output", STITCHJIT_FORMULA(op.value(0))},
    {"Pad", 2,
     "data pads? constant_value? axes? -> output; mode=constant|reflect|edge|wrap pads:integers! "
     "value:real",
     RunPad},
    {"Range", 11, "start limit delta -> output; stash_type:dtype", RunRange},
    {"Reshape", 5, "data shape -> reshaped; allowzero=0", RunReshape},
    {"Shape", 1, "data -> shape; start=0 end", RunShape},
    {"Size", 1, "data -> size", RunSize},
    {"Slice", 1,
     "data starts? ends? axes? steps? -> output; starts:integers! ends:integers! axes:integers",
     RunSlice},
    {"SpaceToDepth", 1, kBlocks, RunSpaceToDepth},
    {"Split", 2, "input split? -> outputs*; axis=0 num_outputs:count split:integers", RunSplit},
    {"SplitToSequence", 11, "input split? -> output_sequence; axis=0 keepdims=1",
     RunSplitToSequence},
    {"Squeeze", 1, "data axes? -> squeezed; axes:integers", RunSqueeze},
    {"Tile", 6, "input repeats -> output", RunTile},
    {"Transpose", 1, "data -> transposed; perm:integers", RunTranspose},
    {"Trilu", 14, "input k? -> output; upper=1", RunTrilu},
    {"Unsqueeze", 1, "data axes? -> expanded; axes:integers!", RunUnsqueeze},
};

}  // namespace

Definitions ShapeOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
