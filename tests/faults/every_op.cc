#include "tests/faults/every_op.h"

#include <string_view>

#include "tests/faults/op_arguments.h"

namespace stitchjit::test {
namespace {

using Tensors = std::vector<Tensor>;

// One of the results of an op that has `count`.
template <typename Op>
Tensor OneOf(OpArguments& a, int64_t count, Op op) {
  std::vector<sj_tensor*> made(count);
  sj::check(op(a.r.context.scope().get(), made.data()));
  return a.r.Pick(sj::detail::adopt(a.r.context, made));
}

Tensor TopK(OpArguments& a, const Tensor& x) {
  const std::tuple given{a.Between(0, a.Length()), a.Axis(), a.Flag()};
  return OneOf(a, 2, [&](sj_scope* s, sj_tensor** made) {
    return sj_topk(s, x.get(), get<0>(given), get<1>(given), get<2>(given), made, made + 1);
  });
}

Tensor Nonzero(OpArguments& a, const Tensor& x) {
  return OneOf(a, a.rank,
               [&](sj_scope* s, sj_tensor** made) { return sj_nonzero(s, x.get(), made, a.rank); });
}

Tensor Unique(OpArguments& a, const Tensor& x) {
  return OneOf(a, 4, [&](sj_scope* s, sj_tensor** made) {
    return sj_unique(s, x.get(), made, made + 1, made + 2, made + 3);
  });
}

Tensor ClipGradNorm(OpArguments& a, const Tensor& x) {
  const Tensors list = {x, a.Partner()};
  return OneOf(a, 3, [&](sj_scope* s, sj_tensor** made) {
    return sj_clip_grad_norm(s, sj::detail::handles(list).data(), 2, a.Real(), made, made + 2);
  });
}

Shape With(Shape shape, int64_t first) {
  shape.insert(shape.begin(), first);
  return shape;
}

Shape Leading(const Shape& shape) { return {shape.begin(), shape.end() - (shape.empty() ? 0 : 1)}; }
int64_t LastOf(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

// A computed NaN has either sign, so an op that reads its operand's sign is given none.
Tensor LastOperand(std::string_view op, const Tensor& x) {
  return op == "signbit" || op == "copysign" ? where(isnan(x), zeros_like(x), x) : x;
}

// The reference evaluator stores every score.
Tensor Attention(OpArguments& a, const Tensor& x) {
  const Tensor values = a.rank >= 2 && a.shape[a.rank - 2] > 1000 ? slice(x, -2, 0, 17) : x;
  return a.Call(sj_attention, std::tuple{x, a.Like(values.shape()), values, nullptr, a.Flag()});
}

const char* Formula(OpArguments& a) {
  return a.r.Pick(std::array{"...i,...i", "...ij,...kj->...ik", "i...,i...->i", "...i,...j->...ji",
                             "...ii,...ii->...i", "ijk,ijl->lk", ",", "a->"});
}

// clang-format off
#define OP(name, ...)                                       \
  {#name, [](OpArguments& a, [[maybe_unused]] const Tensor& x) { \
     return a.Call(sj_##name, std::tuple{__VA_ARGS__});     \
   }}
#define UNARY(name) OP(name, x)
#define BINARY(name) OP(name, x, a.Partner())
#define REDUCTION(name) OP(name, x, a.Axes(), a.Flag())
#define SLIDING a.Spatial(1, 2), a.Spatial(1, 2), a.Spatial(0, 1), a.Spatial(0, 1), a.spatial_count()
#define RANGES nullptr, a.PerAxis(-1, 1), a.PerAxis(1, 9), a.PerAxis(1, 2), a.rank
#define SJ_UNARY_OP(name, summary) OP(name, LastOperand(#name, x)),
#define SJ_BINARY_OP(name, summary) OP(name, x, LastOperand(#name, a.Partner())),

const OpCase kOps[] = {
#include <stitchjit/elementwise.def>
    UNARY(copy), UNARY(dense_copy), UNARY(detach), UNARY(gelu), UNARY(gelu_tanh),
    UNARY(matrix_transpose), UNARY(ones_like), UNARY(relu), UNARY(require_grad), UNARY(round),
    UNARY(sigmoid), UNARY(silu), UNARY(softplus), UNARY(zeros_like),
    BINARY(binary_cross_entropy_with_logits), BINARY(complex), BINARY(unless_failed),

    OP(scalar_bool, a.Flag()),
    OP(scalar_i64, a.Between(-3, 3)),
    OP(scalar_u64, a.Between(0, 3)),
    OP(scalar_f64, a.Real()),
    OP(scalar_c128, a.Real(), a.Real()),
    OP(zeros, a.Device(), a.DType(), a.Sizes()),
    OP(ones, a.Device(), a.DType(), a.Sizes()),
    OP(full, a.Device(), a.DType(), a.Sizes(), a.Scalar()),
    OP(arange, a.Device(), a.DType(), a.Between(-3, 3), a.Between(0, 40), a.Between(1, 3)),
    OP(arange_real, a.Device(), a.DType(), a.Real(), 9 * a.Real(), a.Real()),
    OP(linspace, a.Device(), a.DType(), a.Real(), -a.Real(), a.Between(0, 40), a.Flag()),
    OP(eye, a.Device(), a.DType(), a.Between(0, 9), a.Between(0, 9), a.Between(-3, 3)),
    OP(random_uniform, a.Device(), a.DType(), a.Sizes(), a.r.generator),
    OP(random_normal, a.Device(), a.DType(), a.Sizes(), a.r.generator),
    OP(random_integers, a.Device(), a.Code(SJ_INT8, SJ_UINT64), a.Sizes(), a.r.generator,
       a.Between(0, 3), a.Between(4, 99)),
    OP(tril, x, a.Between(-3, 3)),
    OP(triu, x, a.Between(-3, 3)),
    OP(astype, x, a.DType()),
    OP(to_device, x, a.Device()),
    OP(where, a.Mask(), x, a.Partner()),
    OP(clip, x, a.Partner(), a.Partner()),

    OP(broadcast_to, x, a.Odd(With(a.shape, 3))),
    OP(reshape, x, a.Odd({-1, a.Length()})),
    OP(permute_dims, x, a.Odd(a.r.Permutation(a.rank))),
    OP(moveaxis, x, Uncounted{{a.Axis()}}, a.Each(1, -1, 0)),
    OP(expand_dims, x, a.Axis()),
    OP(squeeze, x, nullptr, a.Odd(SJ_ALL_AXES) < 0 ? SJ_ALL_AXES : 1),
    OP(flip, x, a.Axes()),
    OP(slice, x, RANGES),
    OP(slice_update, x, RANGES, a.Scalar()),
    OP(concat, Tensors{x, a.Like(a.shape), x}, a.Axis()),
    OP(stack, Tensors{x, a.Like(a.shape)}, a.Axis()),
    OP(pad, x, a.PerAxis(0, 3), a.PerAxis(0, 2), a.rank, a.Code(0, 4), a.Scalar()),
    OP(tile, x, a.Each(a.r.Below(4), 0, 3)),
    OP(roll, x, a.Between(-9, 9), a.AxisOrAll()),
    OP(repeat, x, a.Flag() ? a.Scalar() : a.Indices({a.Length()}, 3, false), a.Axis()),
    OP(take, x, a.Indices(a.r.NewShape(), a.Length()), a.Axis()),
    OP(take_along_axis, x, a.Indices(a.shape, a.Length()), a.Axis()),
    OP(put, x, a.Indices({a.Length()}, a.Length()), a.Partner(), a.Axis()),
    OP(add_at, x, a.Indices({a.Length()}, a.Length()), a.Partner(), a.Axis()),
    OP(put_along_axis, x, a.Indices(a.shape, a.Length()), a.Partner(), a.Axis()),
    OP(add_along_axis, x, a.Indices(a.shape, a.Length()), a.Partner(), a.Axis()),
    OP(index, x, a.Subscripts()),
    OP(index_update, x, a.Subscripts(), a.Like({})),

    OP(sort, x, a.Axis(), a.Flag()),
    OP(argsort, x, a.Axis(), a.Flag()),
    OP(searchsorted, sort(a.Like({7})), x, a.Flag()),
    OP(isin, x, a.Like({a.r.Size()})),
    {"topk", TopK}, {"nonzero", Nonzero}, {"unique", Unique},

    REDUCTION(all), REDUCTION(any), REDUCTION(count_nonzero), REDUCTION(max), REDUCTION(mean),
    REDUCTION(min),
    OP(sum, x, a.Axes(), a.DTypeOrNone(), a.Flag()),
    OP(prod, x, a.Axes(), a.DTypeOrNone(), a.Flag()),
    OP(var, x, a.Axes(), a.Real(), a.Flag()),
    OP(std, x, a.Axes(), a.Real(), a.Flag()),
    OP(argmax, x, a.AxisOrAll(), a.Flag()),
    OP(argmin, x, a.AxisOrAll(), a.Flag()),
    OP(cumulative_sum, x, a.Axis(), a.DTypeOrNone(), a.Flag()),
    OP(cumulative_prod, x, a.Axis(), a.DTypeOrNone(), a.Flag()),
    OP(diff, x, a.Between(0, 3), a.Axis()),

    OP(matmul, x, a.Like({LastOf(a.shape), a.r.Size()})),
    OP(vecdot, x, a.Last(), a.Odd(-1)),
    OP(tensordot, x, a.Like({3, a.Length()}), Uncounted{{a.Axis()}}, a.Each(1, 1, 1)),
    OP(einsum, Formula(a), Tensors{x, a.Like(a.shape)}),
    OP(resize, x, a.Between(1, 20), a.Between(1, 20), a.Code(0, 1)),
    OP(conv, x, a.Kernel(3, a.channels()), a.Like({3}), SLIDING, a.Odd(1)),
    OP(conv_transpose, x, a.Kernel(a.channels(), 2), a.Like({2}), SLIDING, a.Odd(1)),
    OP(max_pool, x, a.Spatial(1, 3), SLIDING, a.Flag()),
    OP(average_pool, x, a.Spatial(1, 3), SLIDING, a.Flag(), a.Flag()),

    OP(leaky_relu, x, a.Real()),
    OP(softmax, x, a.Axis()),
    OP(log_softmax, x, a.Axis()),
    OP(layer_norm, x, a.Last(), a.Last(), a.Real()),
    OP(rms_norm, x, a.Last(), a.Real()),
    OP(embedding, a.Indices(a.r.NewShape(), a.rank == 0 ? 1 : a.shape[0], false), x),
    OP(dropout, x, a.Real(), a.r.generator),
    OP(cross_entropy, x, a.Indices(Leading(a.shape), LastOf(a.shape), false)),
    {"attention", Attention}, {"clip_grad_norm", ClipGradNorm},
};
// clang-format on

}  // namespace

Tensor OpCase::operator()(RandomSteps& steps, const Tensor& x, bool wild) const {
  OpArguments draw(steps, x, wild);
  return apply(draw, x);
}

std::span<const OpCase> EveryOp() { return kOps; }

}  // namespace stitchjit::test
