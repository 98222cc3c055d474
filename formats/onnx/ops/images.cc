// Ops that sample images between their pixels, and that select regions of them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/sync/sync.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// The weight of a pixel at a distance, for the modes "linear" and "cubic".
Tensor Linear(const Tensor& distance) { return Maximum(1 - Abs(distance), 0); }

Tensor Cubic(const Tensor& distance, double a) {
  const Tensor d = Abs(distance);
  const Tensor near = ((a + 2) * d - (a + 3)) * d * d + 1;
  return Where(d <= 1, near, Where(d < 2, a * (((d - 5) * d + 8) * d - 4), 0));
}

Tensor Floor(const Tensor& x) { return Unary(Op::kFloor, x); }

Tensor Clamped(const Tensor& position, int64_t size) {
  return Minimum(Maximum(Cast(position, DType::kI64), 0), size - 1);
}

struct ResizedAxis {
  int64_t axis, from, to;
  double scale;
  double start = 0, end = 1;  // Of the region, as fractions.
};

// Where in the input each position of the output lies. Each step rounds as in ONNX Runtime, mostly
// to float32, since that decides the nearest pixel wherever a quotient should be whole.
Tensor Origins(const Operation& op, const ResizedAxis& a) {
  const std::string_view mode =
      op.opset() < 11 ? "asymmetric" : op.Text("coordinate_transformation_mode");
  const Tensor x = Cast(RecordIota(op.place(), a.to), DType::kF32);
  const auto scale = static_cast<float>(a.scale);
  const auto length = static_cast<float>(a.from);
  const float last = length - 1;
  if (mode == "asymmetric") return x / scale;
  if (mode == "tf_half_pixel_for_nn") return (x + 0.5) / scale;
  if (mode == "align_corners") return x * last / std::max<int64_t>(a.to - 1, 1);
  if (mode == "tf_crop_and_resize") {
    if (a.to == 1) return x + (a.start + a.end) * last / 2;
    return x * (a.end - a.start) * last / (a.to - 1) + a.start * last;
  }
  if (mode == "pytorch_half_pixel" && a.to == 1) return x;
  if (mode != "half_pixel_symmetric") return (x + 0.5) / scale - 0.5;
  const float offset = length / 2 * (1 - static_cast<float>(a.to) / (scale * length));
  return Cast(offset + (Cast(x, DType::kF64) + 0.5) / scale - 0.5, DType::kF32);
}

Tensor Nearest(const Operation& op, const Tensor& origins, const ResizedAxis& a) {
  const std::string_view mode = op.opset() >= 11 ? op.Text("nearest_mode")
                                : a.scale < 1    ? "ceil"
                                                 : "floor";
  constexpr double kTie = 0.5 + 1e-6;  // ONNX Runtime's margin for a point midway between two.
  if (mode.ends_with("floor"))
    return mode == "floor" ? Floor(origins) : Unary(Op::kCeil, origins - kTie);
  return mode == "ceil" ? Unary(Op::kCeil, origins) : Floor(origins + kTie);
}

Tensor Interpolated(const Operation& op, const Tensor& x, const Tensor& origins,
                    const ResizedAxis& a) {
  const bool is_cubic = op.Text("mode") == "cubic";
  const double narrowing = op.Flag("antialias") ? std::min(a.scale, 1.0) : 1;
  const double reach = std::ceil((is_cubic ? 2 : 1) / narrowing);
  const Tensor taps = ArangeReal(op.place(), DType::kF64, 1 - reach, 1 + reach, 1);
  const Tensor positions = ExpandDims(Floor(origins), 1) + taps;
  const Tensor distances = (positions - ExpandDims(origins, 1)) * narrowing;
  Tensor weights = is_cubic ? Cubic(distances, op.Real("cubic_coeff_a")) : Linear(distances);
  if (op.Flag("exclude_outside"))
    weights = Where((positions < 0) | (positions >= a.from), 0, weights);
  if (op.Flag("exclude_outside") || narrowing < 1)
    weights = weights / Reduce(Op::kSum, weights, Axes::One(1), true);
  const Tensor indices = Clamped(positions, a.from);
  weights = Cast(weights, x.dtype());
  if (op.Flag("antialias")) {
    ir::Shape shape = weights.shape();
    shape.resize(x.rank() - a.axis + 1, 1);
    return Reduce(Op::kSum, Take(x, indices, a.axis) * Reshape(weights, shape),
                  Axes::One(a.axis + 1), false);
  }
  Tensor sum;
  for (int64_t tap = 0; tap < taps.element_count(); ++tap) {
    const Tensor term =
        TakeInRange(x, At(indices, 1, tap), a.axis) * Along(At(weights, 1, tap), a.axis, x.rank());
    sum = sum ? sum + term : term;
  }
  return sum;
}

std::vector<ResizedAxis> ResizedAxes(const Operation& op) {
  const ir::Shape& shape = op.value(0).shape();
  ir::Shape axes = op.Integers("axes");
  if (axes.empty()) {
    axes.resize(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  // Before opset 11, the second input was the scales.
  const std::vector<double> scales = op.Reals(op.opset() < 11 && op.Has("roi") ? "roi" : "scales");
  const ir::Shape sizes = op.Integers("sizes");
  RequireLength(sizes.empty() ? scales.size() : sizes.size(), axes.size(),
                sizes.empty() ? "scales" : "sizes");
  const bool crops = op.Text("coordinate_transformation_mode") == "tf_crop_and_resize";
  const std::vector<double> region = crops ? op.Reals("roi") : std::vector<double>();
  if (crops) RequireLength(region.size(), 2 * axes.size(), "roi");
  std::vector<ResizedAxis> list;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = AxisAmong(std::ssize(shape), axes[i]);
    const auto from = static_cast<double>(shape[axis]);
    const double scale = sizes.empty() ? scales[i] : static_cast<double>(sizes[i]) / from;
    // In f32, so that 0.7 of 10 is 7.
    const int64_t to =
        sizes.empty()
            ? ir::Scalar::FromDouble(DType::kI64, static_cast<float>(scale * from)).AsInteger()
            : sizes[i];
    list.push_back(
        {axis, shape[axis], to, scale, crops ? region[i] : 0, crops ? region[axes.size() + i] : 1});
  }
  const std::string_view policy = op.Text("keep_aspect_ratio_policy");
  if (policy == "stretch" || sizes.empty()) return list;
  const auto [least, most] = std::ranges::minmax(list, {}, &ResizedAxis::scale);
  for (ResizedAxis& a : list) {
    a.scale = policy == "not_larger" ? least.scale : most.scale;
    a.to = ir::Scalar::FromDouble(DType::kI64, a.scale * static_cast<double>(a.from) + 0.5)
               .AsInteger();
  }
  return list;
}

Value RunResize(const Operation& op) {
  const bool is_nearest = op.Text("mode") == "nearest";
  const bool crops = op.Text("coordinate_transformation_mode") == "tf_crop_and_resize";
  const DType dtype = op.value(0).dtype();
  Tensor x = is_nearest ? op[0] : Widened(op[0]);
  const std::vector<ResizedAxis> axes = ResizedAxes(op);
  // ONNX Runtime copies an input whose shape stays the same, whatever the scales.
  if (std::ranges::all_of(axes, [](const ResizedAxis& a) { return a.to == a.from; })) return op[0];
  for (const ResizedAxis& a : axes) {
    if (a.to == a.from && (a.to == 0 || a.scale == 1 || op.Flag("antialias"))) continue;
    if (x.shape()[a.axis] != a.from) Fail(ErrorCode::kValue, "axis ", a.axis, " is named twice");
    const Tensor origins = Cast(Origins(op, a), DType::kF64);
    x = is_nearest || a.to == 0 ? TakeInRange(x, Clamped(Nearest(op, origins, a), a.from), a.axis)
                                : Interpolated(op, x, origins, a);
    if (!crops) continue;
    x = Where(Along((origins < 0) | (origins > a.from - 1), a.axis, x.rank()),
              Full(op.place(), op.Real("extrapolation_value"), x.dtype(), {}), x);
  }
  if (IsFloat(dtype) || is_nearest) return Cast(x, dtype);
  if (op.Flag("antialias")) return Cast(Floor(x + 0.5), dtype);
  // Otherwise ONNX Runtime truncates. A whole number must not fall just short of itself.
  const Tensor whole = Unary(Op::kRound, x);
  return Cast(Where(Abs(x - whole) < 1e-4, whole, x), dtype);
}

// Pixels to read along an axis, each with its weight.
struct Tap {
  // A pixel outside the image is 0, even if the one that is read in its place is NaN.
  Tensor Weighted(const Tensor& pixels) const {
    return is_inside ? Where(is_inside, pixels * weight, 0) : pixels * weight;
  }

  Tensor index, weight;
  Tensor is_inside = {};  // Null if all are.
};

std::vector<Tap> GridTaps(const Operation& op, const Tensor& coordinate, int64_t size) {
  const bool aligns = op.Flag("align_corners");
  const Tensor given =
      aligns ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  const Tensor at = Where(IsFinite(given), given, aligns ? 0 : -0.5);  // As in ONNX Runtime.
  const std::string_view mode = op.Text("mode");
  const std::string_view padding = op.Text("padding_mode");
  const int reach = mode.ends_with("cubic") ? 2 : 1;
  std::vector<Tap> taps;
  for (int offset = 1 - reach; offset <= (mode == "nearest" ? 0 : reach); ++offset) {
    const Tensor position = mode == "nearest" ? Unary(Op::kRound, at) : Floor(at) + offset;
    const Tensor weight = mode == "nearest" ? FullLike(at, 1)
                          : reach == 2      ? Cubic(position - at, -0.75)
                                            : Linear(position - at);
    Tensor index = Cast(position, DType::kI64);
    const Tensor is_inside = padding == "zeros" ? (index >= 0) & (index < size) : Tensor();
    if (padding == "reflection") {
      const int64_t period = aligns ? 2 * (size - 1) : 2 * size;
      const Tensor phase = Apply(Op::kRemainder, index, period);
      index = Minimum(phase, period - (aligns ? 0 : 1) - phase);
    }
    taps.push_back({Clamped(index, size), weight, is_inside});
  }
  return taps;
}

// Each of the first with each of the second, which are along the next axis.
std::vector<Tap> Crossed(const std::vector<Tap>& outer, const std::vector<Tap>& inner,
                         int64_t size) {
  std::vector<Tap> taps;
  for (const Tap& a : outer) {
    for (const Tap& b : inner) {
      taps.push_back({a.index * size + b.index, a.weight * b.weight,
                      a.is_inside ? a.is_inside & b.is_inside : b.is_inside});
    }
  }
  return outer.empty() ? inner : taps;
}

Value RunGridSample(const Operation& op) {
  const Tensor x = op.OfRank(0, 3, 6);
  const Tensor grid = Widened(op.OfRank(1, x.rank()));
  const int64_t axes = x.rank() - 2;
  RequireLength(grid.shape().back(), axes, "the last axis of the grid");
  ir::Shape shape = {x.shape()[0], x.shape()[1]};
  shape.insert(shape.end(), grid.shape().begin() + 1, grid.shape().end() - 1);
  const Tensor points = Reshape(grid, {shape[0], 1, CountOver(shape, 2), axes});
  std::vector<Tap> taps;
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = x.shape()[2 + axis];
    taps = Crossed(taps, GridTaps(op, At(points, 3, axes - 1 - axis), size), size);
  }
  const Tensor pixels = Widened(Reshape(x, {shape[0], shape[1], CountOver(x.shape(), 2)}));
  Tensor sum;
  for (const Tap& tap : taps) {
    const Tensor term = tap.Weighted(TakeAlongAxis(pixels, tap.index, 2));
    sum = sum ? sum + term : term;
  }
  return Reshape(Cast(sum, x.dtype()), shape);
}

Value RunAffineGrid(const Operation& op) {
  const Tensor theta = Widened(op.OfRank(0, 3));
  const int64_t axes = theta.shape()[1];
  const ir::Shape size = op.Integers("size");
  RequireLength(size.size(), axes + 2, "size");
  RequireShape(theta, {size[0], axes, axes + 1}, "theta");
  ir::Shape shape(axes + 2, 1);
  shape.front() = size[0];
  shape.back() = axes;
  Tensor grid = Reshape(At(theta, 2, axes), shape);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t count = size[2 + axis];
    const Tensor steps = Cast(RecordIota(op.place(), count), theta.dtype());
    // With aligned corners, ONNX Runtime puts a single point at 1.
    const Tensor line = op.Flag("align_corners")
                            ? 1 - (count - 1 - steps) * 2 / std::max<int64_t>(count - 1, 1)
                            : (steps * 2 + 1) / count - 1;
    grid = grid + Reshape(At(theta, 2, axes - 1 - axis), shape) * Along(line, 1 + axis, axes + 2);
  }
  return Cast(grid, op.value(0).dtype());
}

// Computed on [region, channel, row, column, sample of the row, sample of the column].
Value RunRoiAlign(const Operation& op) {
  Place& place = op.place();
  const Tensor x = Widened(op.OfRank(0, 4));
  const bool is_centred =
      op.opset() >= 16 && op.Text("coordinate_transformation_mode") == "half_pixel";
  const Tensor boxes = Widened(op.OfRank(1, 2)) * op.Real("spatial_scale") - (is_centred ? 0.5 : 0);
  RequireShape(boxes, {op[2].element_count(), 4}, "rois");
  const Tensor planes = Along(Checked(op[2], x.shape()[0], false), 0, 6) * x.shape()[1] +
                        Along(RecordIota(place, x.shape()[1]), 1, 6);
  std::vector<Tap> taps = {{planes, Full(place, 1, x.dtype(), {})}};
  Tensor is_sample = HostScalar(place, true);
  Tensor samples = HostScalar(place, 1);
  for (int64_t axis = 2; axis < 4; ++axis) {
    const int64_t size = x.shape()[axis];
    const int64_t bins = op.Integer(axis == 2 ? "output_height" : "output_width");
    const Tensor start = Along(At(boxes, 1, 3 - axis), 0, 6);
    const Tensor extent = Along(At(boxes, 1, 5 - axis), 0, 6) - start;
    const Tensor bin = (is_centred ? extent : Maximum(extent, 1)) / bins;
    int64_t most = op.Integer("sampling_ratio");
    const Tensor count =
        most > 0 ? FullLike(bin, static_cast<double>(most)) : Unary(Op::kCeil, bin);
    if (most <= 0 && count.element_count() != 0)
      most = ReadInteger(Cast(Reduce(Op::kMax, count, Axes::All(), false), DType::kI64));
    const auto steps = [&](int64_t n, int64_t along) {
      return Along(Cast(RecordIota(place, n), x.dtype()), along, 6);
    };
    const Tensor sample = steps(std::max<int64_t>(most, 1), axis + 2);
    const Tensor at = start + steps(bins, axis) * bin + (sample + 0.5) * bin / Maximum(count, 1);
    const Tensor inside = Minimum(Maximum(at, 0), size - 1);
    const auto tap = [&](const Tensor& position) {
      return Tap{Clamped(position, size), Linear(position - inside), (at >= -1) & (at <= size)};
    };
    taps = Crossed(taps, {tap(Floor(inside)), tap(Floor(inside) + 1)}, size);
    is_sample = is_sample & (sample < count);
    samples = samples * Maximum(count, 1);
  }
  // The maximum is of the weighted pixels, as ONNX has it, and not of their sums.
  const bool averages = op.Text("mode") == "avg";
  Tensor result;
  for (const Tap& tap : taps) {
    const Tensor term = tap.Weighted(Take(Flatten(x), tap.index, 0));
    result = result ? Binary(averages ? Op::kAdd : Op::kMaximum, result, term) : term;
  }
  const Axes within = Axes::Resolved(ir::AxisBit(4) | ir::AxisBit(5));
  result = averages
               ? Reduce(Op::kSum, Where(is_sample, result, 0) / samples, within, false)
               : Where(Any(is_sample, within, false),
                       Reduce(Op::kMax, Where(is_sample, result, -INFINITY), within, false), 0);
  return Cast(result, op.value(0).dtype());
}

std::vector<float> ReadFloats(const Tensor& x) {
  std::vector<float> floats(x.element_count());
  if (!floats.empty()) Read(Cast(x, DType::kF32).node, floats.data(), std::nullopt);
  return floats;
}

float IntersectionOverUnion(const float* a, const float* b, bool is_centred) {
  float shared = 1;
  float areas[] = {1, 1};
  for (int axis = 0; axis < 2; ++axis) {
    const auto ends = [&](const float* box) -> std::pair<float, float> {
      if (!is_centred) return std::minmax(box[axis], box[axis + 2]);
      return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
    };
    const auto [a_low, a_high] = ends(a);
    const auto [b_low, b_high] = ends(b);
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
    areas[0] *= a_high - a_low;
    areas[1] *= b_high - b_low;
  }
  return shared > 0 ? shared / (areas[0] + areas[1] - shared) : 0;
}

// On the host, as each choice depends on the last, and the result's shape on them all.
Value RunNonMaxSuppression(const Operation& op) {
  const ir::Shape shape = op.OfRank(1, 3).shape();
  RequireShape(op[0], {shape[0], shape[2], 4}, "boxes");
  Evaluate({op[0].node, op[1].node});
  const std::vector<float> boxes = ReadFloats(op[0]);
  const std::vector<float> scores = ReadFloats(op[1]);
  const int64_t most =
      op.Has("max_output_boxes_per_class") ? op.Integer("max_output_boxes_per_class") : 0;
  const double overlap = op.Has("iou_threshold") ? op.Real("iou_threshold") : 0;
  const bool has_least = op.Has("score_threshold");
  const double least = has_least ? op.Real("score_threshold") : -INFINITY;
  const bool is_centred = op.Flag("center_point_box");
  std::vector<int64_t> selected;
  for (int64_t row = 0; row * shape[2] < std::ssize(scores); ++row) {
    const float* const score = &scores[row * shape[2]];
    const float* const box = &boxes[row / shape[1] * shape[2] * 4];
    std::vector<std::pair<float, int64_t>> candidates;
    for (int64_t i = 0; i < shape[2]; ++i) {
      if (has_least ? score[i] > least : !std::isnan(score[i]))
        candidates.emplace_back(-score[i], i);
    }
    std::ranges::sort(candidates);
    std::vector<int64_t> kept;
    for (const auto& candidate : candidates) {
      const int64_t i = candidate.second;
      if (std::ssize(kept) >= most) break;
      const auto overlaps = [&](int64_t k) {
        return IntersectionOverUnion(box + 4 * i, box + 4 * k, is_centred) > overlap;
      };
      if (std::ranges::any_of(kept, overlaps)) continue;
      kept.push_back(i);
      selected.insert(selected.end(), {row / shape[1], row % shape[1], i});
    }
  }
  return FromHost(op.place(), DType::kI64, {std::ssize(selected) / 3, 3}, selected.data());
}

constexpr std::string_view kResize =
    "X roi? scales? sizes? -> Y; scales:reals antialias=0 axes:integers cubic_coeff_a=-0.75 "
    "exclude_outside=0 extrapolation_value=0.0 mode=nearest|linear|cubic "
    "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
    "align_corners|asymmetric|tf_crop_and_resize|tf_half_pixel_for_nn "
    "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
    "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil";

constexpr Definition kOps[] = {
    {"Resize", 10, kResize, RunResize},
    {"Upsample", 7, kResize, RunResize},
    {"AffineGrid", 20, "theta size -> grid; align_corners=0", RunAffineGrid},
    {"GridSample", 16,
     "X grid -> Y; align_corners=0 mode=linear|bilinear|nearest|cubic|bicubic "
     "padding_mode=zeros|border|reflection",
     RunGridSample},
    {"NonMaxSuppression", 10,
     "boxes scores max_output_boxes_per_class? iou_threshold? score_threshold? -> "
     "selected_indices; center_point_box=0",
     RunNonMaxSuppression},
    {"RoiAlign", 10,
     "X rois batch_indices -> Y; coordinate_transformation_mode=half_pixel|output_half_pixel "
     "mode=avg|max output_height:count=1 output_width:count=1 sampling_ratio=0 spatial_scale=1.0",
     RunRoiAlign},
};

}  // namespace

Definitions ImageOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
