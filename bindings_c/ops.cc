#include <optional>

#include "bindings_c/boundary.h"
#include "capture/ops/arranging.h"
#include "capture/ops/contractions.h"
#include "capture/ops/creation.h"
#include "capture/ops/image.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using ir::Op;

namespace {

absl::InlinedVector<capture::Range, 4> ToRanges(const int64_t* axes, const int64_t* starts,
                                                const int64_t* stops, const int64_t* steps,
                                                int64_t count) {
  CheckList(starts, count, "starts", ir::kMaxRank);
  CheckList(stops, count, "stops", ir::kMaxRank);
  absl::InlinedVector<capture::Range, 4> ranges;
  for (int64_t i = 0; i < count; ++i) {
    ranges.push_back({axes ? axes[i] : i, starts[i], stops[i], steps ? steps[i] : 1});
  }
  return ranges;
}

capture::PadMode ToPadMode(int32_t mode) {
  static_assert(SJ_PAD_WRAP == static_cast<int>(capture::PadMode::kWrap));
  if (mode < SJ_PAD_CONSTANT || mode > SJ_PAD_WRAP)
    Fail(ErrorCode::kValue, mode, " is not an SJ_PAD_ mode");
  return static_cast<capture::PadMode>(mode);
}

capture::ResizeMethod ToResizeMethod(int32_t method) {
  if (method == SJ_RESIZE_BILINEAR) return capture::ResizeMethod::kBilinear;
  if (method == SJ_RESIZE_AREA) return capture::ResizeMethod::kArea;
  Fail(ErrorCode::kValue, method, " is not an SJ_RESIZE_ method");
}

std::optional<int64_t> ToAxis(int64_t axis) {
  return axis == SJ_FLATTENED ? std::nullopt : std::optional(axis);
}

}  // namespace

sj_tensor* sj_zeros(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                    int64_t rank) {
  STITCHJIT_OP(Full(in(device), 0, ToDType(dtype), PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_ones(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                   int64_t rank) {
  STITCHJIT_OP(Full(in(device), 1, ToDType(dtype), PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_full(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                   int64_t rank, const sj_tensor* value) {
  STITCHJIT_OP(Full(in(device), in(value), ToDType(dtype), PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_zeros_like(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(FullLike(in(x), 0)); }

sj_tensor* sj_ones_like(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(FullLike(in(x), 1)); }

sj_tensor* sj_arange(sj_scope* s, sj_device* device, sj_dtype dtype, int64_t start, int64_t stop,
                     int64_t step) {
  STITCHJIT_OP(Arange(in(device), start, stop, step, ToDType(dtype)));
}

sj_tensor* sj_arange_real(sj_scope* s, sj_device* device, sj_dtype dtype, double start, double stop,
                          double step) {
  STITCHJIT_OP(ArangeReal(in(device), start, stop, step, ToDType(dtype)));
}

sj_tensor* sj_linspace(sj_scope* s, sj_device* device, sj_dtype dtype, double start, double stop,
                       int64_t count, bool endpoint) {
  STITCHJIT_OP(Linspace(in(device), start, stop, count, endpoint, ToDType(dtype)));
}

sj_tensor* sj_eye(sj_scope* s, sj_device* device, sj_dtype dtype, int64_t rows, int64_t columns,
                  int64_t k) {
  STITCHJIT_OP(Eye(in(device), rows, columns, k, ToDType(dtype)));
}

sj_tensor* sj_tril(sj_scope* s, const sj_tensor* x, int64_t k) { STITCHJIT_OP(Tril(in(x), k)); }

sj_tensor* sj_triu(sj_scope* s, const sj_tensor* x, int64_t k) { STITCHJIT_OP(Triu(in(x), k)); }

sj_tensor* sj_broadcast_to(sj_scope* s, const sj_tensor* x, const int64_t* shape, int64_t rank) {
  STITCHJIT_VIEW_OP(BroadcastTo(std::move(x), PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_reshape(sj_scope* s, const sj_tensor* x, const int64_t* shape, int64_t rank) {
  STITCHJIT_VIEW_OP(Reshape(std::move(x), PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_permute_dims(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count) {
  STITCHJIT_VIEW_OP(Permute(std::move(x), PerAxis(axes, count, "axes")));
}

sj_tensor* sj_moveaxis(sj_scope* s, const sj_tensor* x, const int64_t* source,
                       const int64_t* destination, int64_t count) {
  STITCHJIT_VIEW_OP(MoveAxes(std::move(x), PerAxis(source, count, "source"),
                             PerAxis(destination, count, "destination")));
}

sj_tensor* sj_matrix_transpose(sj_scope* s, const sj_tensor* x) {
  STITCHJIT_VIEW_OP(MatrixTranspose(std::move(x)));
}

sj_tensor* sj_expand_dims(sj_scope* s, const sj_tensor* x, int64_t axis) {
  STITCHJIT_VIEW_OP(ExpandDims(std::move(x), axis));
}

sj_tensor* sj_squeeze(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count) {
  STITCHJIT_VIEW_OP(Squeeze(std::move(x), ToAxes(axes, count)));
}

sj_tensor* sj_flip(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count) {
  STITCHJIT_VIEW_OP(Flip(std::move(x), ToAxes(axes, count)));
}

sj_tensor* sj_slice(sj_scope* s, const sj_tensor* x, const int64_t* axes, const int64_t* starts,
                    const int64_t* stops, const int64_t* steps, int64_t count) {
  STITCHJIT_VIEW_OP(Slice(std::move(x), ToRanges(axes, starts, stops, steps, count)));
}

sj_tensor* sj_concat(sj_scope* s, sj_tensor* const* tensors, int64_t count, int64_t axis) {
  STITCHJIT_OP(Concat(in.List(tensors, count), axis));
}

sj_tensor* sj_stack(sj_scope* s, sj_tensor* const* tensors, int64_t count, int64_t axis) {
  STITCHJIT_OP(Stack(in.List(tensors, count), axis));
}

sj_tensor* sj_pad(sj_scope* s, const sj_tensor* x, const int64_t* before, const int64_t* after,
                  int64_t rank, int32_t mode, const sj_tensor* value) {
  STITCHJIT_OP(Pad(in(x), PerAxis(before, rank, "before"), PerAxis(after, rank, "after"),
                   ToPadMode(mode), in.Optional(value)));
}

sj_tensor* sj_tile(sj_scope* s, const sj_tensor* x, const int64_t* repetitions, int64_t count) {
  STITCHJIT_OP(Tile(in(x), PerAxis(repetitions, count, "repetitions")));
}

sj_tensor* sj_roll(sj_scope* s, const sj_tensor* x, int64_t shift, int64_t axis) {
  STITCHJIT_OP(Roll(in(x), shift, ToAxis(axis)));
}

sj_tensor* sj_repeat(sj_scope* s, const sj_tensor* x, const sj_tensor* repeats, int64_t axis) {
  STITCHJIT_OP(Repeat(in(x), in(repeats), ToAxis(axis)));
}

sj_tensor* sj_slice_update(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                           const int64_t* starts, const int64_t* stops, const int64_t* steps,
                           int64_t count, const sj_tensor* values) {
  STITCHJIT_OP(SliceUpdate(in(x), ToRanges(axes, starts, stops, steps, count), in(values)));
}

sj_tensor* sj_take(sj_scope* s, const sj_tensor* x, const sj_tensor* indices, int64_t axis) {
  STITCHJIT_OP(Take(in(x), in(indices), axis));
}

sj_tensor* sj_take_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                              int64_t axis) {
  STITCHJIT_OP(TakeAlongAxis(in(x), in(indices), axis));
}

sj_tensor* sj_put(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                  const sj_tensor* values, int64_t axis) {
  STITCHJIT_OP(Put(Op::kScatter, in(x), in(indices), in(values), axis));
}

sj_tensor* sj_put_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                             const sj_tensor* values, int64_t axis) {
  STITCHJIT_OP(PutAlongAxis(Op::kScatter, in(x), in(indices), in(values), axis));
}

sj_tensor* sj_add_at(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                     const sj_tensor* values, int64_t axis) {
  STITCHJIT_OP(Put(Op::kScatterAdd, in(x), in(indices), in(values), axis));
}

sj_tensor* sj_add_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                             const sj_tensor* values, int64_t axis) {
  STITCHJIT_OP(PutAlongAxis(Op::kScatterAdd, in(x), in(indices), in(values), axis));
}

sj_tensor* sj_sum(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  sj_dtype dtype, bool keepdims) {
  STITCHJIT_OP(
      Reduce(Op::kSum, ForSumming(in(x), ToOptionalDType(dtype)), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_prod(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                   sj_dtype dtype, bool keepdims) {
  STITCHJIT_OP(
      Reduce(Op::kProd, ForSumming(in(x), ToOptionalDType(dtype)), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_max(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  bool keepdims) {
  STITCHJIT_OP(Reduce(Op::kMax, in(x), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_min(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  bool keepdims) {
  STITCHJIT_OP(Reduce(Op::kMin, in(x), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_all(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  bool keepdims) {
  STITCHJIT_OP(All(in(x), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_any(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  bool keepdims) {
  STITCHJIT_OP(Any(in(x), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_count_nonzero(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                            bool keepdims) {
  STITCHJIT_OP(CountNonzero(in(x), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_mean(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                   bool keepdims) {
  STITCHJIT_OP(Mean(in(x), ToAxes(axes, count), keepdims));
}

sj_tensor* sj_var(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  double correction, bool keepdims) {
  STITCHJIT_OP(Variance(in(x), ToAxes(axes, count), correction, keepdims));
}

sj_tensor* sj_std(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                  double correction, bool keepdims) {
  STITCHJIT_OP(StandardDeviation(in(x), ToAxes(axes, count), correction, keepdims));
}

sj_tensor* sj_argmax(sj_scope* s, const sj_tensor* x, int64_t axis, bool keepdims) {
  STITCHJIT_OP(ArgExtreme(Op::kMax, in(x), ToAxis(axis), keepdims));
}

sj_tensor* sj_argmin(sj_scope* s, const sj_tensor* x, int64_t axis, bool keepdims) {
  STITCHJIT_OP(ArgExtreme(Op::kMin, in(x), ToAxis(axis), keepdims));
}

sj_tensor* sj_cumulative_sum(sj_scope* s, const sj_tensor* x, int64_t axis, sj_dtype dtype,
                             bool include_initial) {
  STITCHJIT_OP(
      Scan(Op::kCumulativeSum, ForSumming(in(x), ToOptionalDType(dtype)), axis, include_initial));
}

sj_tensor* sj_cumulative_prod(sj_scope* s, const sj_tensor* x, int64_t axis, sj_dtype dtype,
                              bool include_initial) {
  STITCHJIT_OP(
      Scan(Op::kCumulativeProd, ForSumming(in(x), ToOptionalDType(dtype)), axis, include_initial));
}

sj_tensor* sj_diff(sj_scope* s, const sj_tensor* x, int64_t order, int64_t axis) {
  STITCHJIT_OP(Diff(in(x), order, axis));
}

sj_tensor* sj_matmul(sj_scope* s, const sj_tensor* a, const sj_tensor* b) {
  STITCHJIT_OP(Matmul(in(a), in(b)));
}

sj_tensor* sj_vecdot(sj_scope* s, const sj_tensor* a, const sj_tensor* b, int64_t axis) {
  STITCHJIT_OP(VecDot(in(a), in(b), axis));
}

sj_tensor* sj_tensordot(sj_scope* s, const sj_tensor* a, const sj_tensor* b, const int64_t* a_axes,
                        const int64_t* b_axes, int64_t count) {
  STITCHJIT_OP(
      TensorDot(in(a), in(b), PerAxis(a_axes, count, "a_axes"), PerAxis(b_axes, count, "b_axes")));
}

sj_tensor* sj_einsum(sj_scope* s, const char* subscripts, sj_tensor* const* operands,
                     int64_t count) {
  if (const sj_tensor* const x = operands && count == 1 ? operands[0] : nullptr)
    STITCHJIT_VIEW_OP(capture::Einsum(Required(subscripts, "the subscripts"), {std::move(x)}));
  STITCHJIT_OP(Einsum(Required(subscripts, "the subscripts"), in.List(operands, count)));
}

sj_tensor* sj_resize(sj_scope* s, const sj_tensor* image, int64_t height, int64_t width,
                     int32_t method) {
  STITCHJIT_OP(Resize(in(image), height, width, ToResizeMethod(method)));
}
