#include "tests/faults/every_op.h"

#include <algorithm>
#include <string_view>

#include "schema/adapters.h"
#include "tests/faults/op_arguments.h"

namespace stitchjit::test {
namespace {

using Tensors = std::vector<Tensor>;

Shape With(Shape shape, int64_t first) {
  shape.insert(shape.begin(), first);
  return shape;
}

Shape Leading(const Shape& shape) { return {shape.begin(), shape.end() - (shape.empty() ? 0 : 1)}; }
int64_t LastOf(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

// A computed NaN has either sign, so an op that reads its operand's sign is given none.
Tensor WithoutNan(const Tensor& x) { return where(isnan(x), zeros_like(x), x); }

// The reference evaluator stores every score.
Tensor FewRows(const OpArguments& a, const Tensor& x) {
  return a.rank >= 2 && a.shape[a.rank - 2] > 1000 ? slice(x, -2, 0, 17) : x;
}

// Cuts an axis of this size into a few segments, some of which may be empty.
Tensor Offsets(OpArguments& a, int64_t size) {
  const Tensor cuts = sort(a.Indices({a.r.Size()}, size + 1, false));
  const Tensor zero = zeros_like(a.r.Indices({1}, 1));
  return concat({zero, cuts, zero + size});
}

// Two square matrices, which are large enough for LAPACK at times.
Tensor Squares(OpArguments& a, int64_t order = 0) {
  const int64_t n = order != 0 ? order : a.r.Pick(std::array{1, 2, 4, 33});
  return a.Like({2, n, n});
}

const char* Formula(OpArguments& a) {
  return a.r.Pick(std::array{"...i,...i", "...ij,...kj->...ik", "i...,i...->i", "...i,...j->...ji",
                             "...ii,...ii->...i", "ijk,ijl->lk", ",", "a->"});
}

// clang-format off
#define CALL(name, function, ...)                               \
  {name, [](OpArguments& a, [[maybe_unused]] const Tensor& x) { \
     return a.Call(function, std::tuple{__VA_ARGS__});          \
   }}
#define OP(name, ...) CALL(#name, sj_##name, __VA_ARGS__)
#define SLIDING a.Spatial(1, 2), a.Spatial(1, 2), a.Spatial(0, 1), a.Spatial(0, 1), a.spatial_count()
#define RANGES nullptr, a.PerAxis(-1, 1), a.PerAxis(1, 9), a.PerAxis(1, 2), a.rank

// Every op, with arguments that are drawn by their types alone.
const OpCase kPlainCalls[] = {
#include "schema/random_calls.inc"
};

// These replace the plain calls of ops whose arguments must suit each other, or need a wider range.
const OpCase kTailoredCalls[] = {
    OP(signbit, WithoutNan(x)),
    OP(copysign, x, WithoutNan(a.Partner())),
    OP(ldexp, x, a.Indices(a.shape, 9)),
    OP(scalar_i64, a.Between(-3, 3)),
    OP(full, a.Device(), a.DType(), a.Sizes(), a.Scalar()),
    OP(arange, a.Device(), a.DType(), a.Between(-3, 3), a.Between(0, 40), a.Between(1, 3)),
    OP(arange_real, a.Device(), a.DType(), a.Real(), 9 * a.Real(), a.Real()),
    OP(linspace, a.Device(), a.DType(), a.Real(), -a.Real(), a.Between(0, 40), a.Flag()),
    OP(eye, a.Device(), a.DType(), a.Between(0, 9), a.Between(0, 9), a.Between(-3, 3)),
    OP(random_integers, a.Device(), a.Code(SJ_INT8, SJ_UINT64), a.Sizes(), a.r.generator,
       a.Between(0, 3), a.Between(4, 99)),
    OP(random_gamma, a.r.generator, a.Indices(a.shape, 9, false), a.Odd(a.shape)),
    OP(random_poisson, a.r.generator, a.Indices(a.shape, 30, false), a.Odd(a.shape)),
    OP(random_binomial, a.r.generator, a.Indices(a.shape, 99, false), a.r.context.scalar(0.3), a.Odd(a.shape)),
    OP(random_multinomial, a.r.generator, a.Indices(a.shape, 99, false),
       a.r.context.tensor(std::vector{0.25, 0.5, 0.25}), a.Odd(a.shape)),
    OP(random_permutation, a.Device(), a.r.generator, a.Between(5, 400), a.Between(0, 5)),
    OP(tril, x, a.Between(-3, 3)),
    OP(triu, x, a.Between(-3, 3)),
    OP(where, a.Mask(), x, a.Partner()),

    OP(broadcast_to, x, a.Odd(With(a.shape, 3))),
    OP(reshape, x, a.Odd({-1, a.Length()})),
    OP(permute_dims, x, a.Odd(a.r.Permutation(a.rank))),
    OP(moveaxis, x, Uncounted{{a.Axis()}}, a.Each(1, -1, 0)),
    OP(squeeze, x, nullptr, a.Odd(SJ_ALL_AXES) < 0 ? SJ_ALL_AXES : 1),
    OP(sliding_windows, x, a.Between(1, 3), a.Axis()),
    OP(slice, x, RANGES),
    OP(slice_update, x, RANGES, a.Scalar()),
    OP(concat, Tensors{x, a.Like(a.shape), x}, a.Axis()),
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
    OP(index_update, x, a.Subscripts(), a.Like({})),

    OP(searchsorted, sort(a.Like({7})), x, a.Flag()),
    OP(order_statistics, x, a.Indices(a.r.NewShape(), a.Length()), a.Axis()),
    OP(bincount, a.Indices({a.Length()}, 9, false), a.Like({a.Length()}), a.Between(0, 12)),
    OP(isin, x, a.Like({a.r.Size()})),
    CALL("topk", adapters::topk<OpArguments>, x, a.Between(0, a.Length()), a.Axis(), a.Flag()),

    OP(segment_reduce, x, Offsets(a, a.Length()), a.Code(0, 4), a.Axis()),
    OP(embedding_bag, x, a.Indices({40}, a.rank == 0 ? 1 : a.shape[0], false), Offsets(a, 40),
       a.Like({40}), a.Code(0, 4)),
    OP(sum_bins, a.Indices({a.Length()}, 9, false), a.Between(9, 12), a.Like({a.Length()})),

    OP(matmul, x, a.Like({LastOf(a.shape), a.r.Size()})),
    OP(vecdot, x, a.Last(), a.Odd(-1)),
    OP(tensordot, x, a.Like({3, a.Length()}), Uncounted{{a.Axis()}}, a.Each(1, 1, 1)),
    OP(einsum, Formula(a), Tensors{x, a.Like(a.shape)}),
    OP(correlate, a.Like({a.Between(5, 99)}), a.Like({5}), a.Between(0, 4), a.Between(0, 4)),
    OP(interp, x, sort(a.Like({7})), a.Like({7}), a.Scalar(), nullptr),
    OP(solve, Squares(a, 4), a.Like({4})),
    OP(solve_triangular, Squares(a, 19), a.Like({19, 2}), a.Flag(), a.Flag()),
    OP(inv, Squares(a)),
    OP(det, Squares(a)),
    OP(cholesky, Squares(a), a.Flag()),
    OP(eigvalsh, Squares(a), a.Flag()),
    OP(eigvals, Squares(a)),
    OP(svdvals, Squares(a)),
    OP(qr_triangle, Squares(a)),
    OP(pinv, Squares(a), nullptr),
    OP(matrix_rank, Squares(a), nullptr),
    OP(matrix_power, Squares(a), a.Between(-2, 5)),
    OP(pivot_order, a.Indices({2, 5}, 5, false)),
    OP(cross, a.Like({a.r.Size(), 3}), a.Like({3}), a.Odd(-1)),
    CALL("slogdet", adapters::slogdet<OpArguments>, Squares(a)),
    CALL("try_cholesky", adapters::try_cholesky<OpArguments>, Squares(a)),
    CALL("lu_factor", adapters::lu_factor<OpArguments>, Squares(a)),
    CALL("eigh", adapters::eigh<OpArguments>, Squares(a), a.Flag()),
    CALL("qr", adapters::qr<OpArguments>, Squares(a), a.Flag()),
    CALL("svd", adapters::svd<OpArguments>, Squares(a), a.Flag()),
    CALL("lstsq", adapters::lstsq<OpArguments>, Squares(a, 4), a.Like({4, 2}), a.Real()),
    CALL("eig", adapters::eig<OpArguments>, Squares(a)),
    OP(resize, x, a.Between(1, 20), a.Between(1, 20), a.Code(0, 1)),
    OP(fftn, x, a.Each(1, 1, 40), a.Each(1, -1, 0), a.Code(0, 2)),
    OP(ifftn, x, nullptr, 0, nullptr, 0, a.Code(0, 2)),
    OP(rfftn, x, nullptr, 0, a.Each(1, -1, 0), a.Code(0, 2)),
    OP(irfftn, x, a.Each(a.r.Below(3), 1, 9), nullptr, 0, a.Code(0, 2)),
    OP(conv, x, a.Kernel(3, a.channels()), a.Like({3}), SLIDING, a.Odd(1)),
    OP(conv_transpose, x, a.Kernel(a.channels(), 2), a.Like({2}), SLIDING, a.Odd(1)),
    OP(max_pool, x, a.Spatial(1, 3), SLIDING, a.Flag()),
    OP(average_pool, x, a.Spatial(1, 3), SLIDING, a.Flag(), a.Flag()),

    OP(layer_norm, x, a.Last(), a.Last(), a.Real()),
    OP(rms_norm, x, a.Last(), a.Real()),
    OP(embedding, a.Indices(a.r.NewShape(), a.rank == 0 ? 1 : a.shape[0], false), x),
    OP(cross_entropy, x, a.Indices(Leading(a.shape), LastOf(a.shape), false)),
    OP(attention, x, a.Like(FewRows(a, x).shape()), FewRows(a, x), nullptr, a.Flag()),
    CALL("scaled_dot_product_attention", adapters::scaled_dot_product_attention<OpArguments>, x,
         a.Like(FewRows(a, x).shape()), FewRows(a, x), a.Scalar(), a.Like({1}),
         a.r.Input({1}, SJ_BOOL), a.Scalar(), a.Code(0, 2), a.Flag(), a.Flag()),
    CALL("scaled_dot_product_attention_backward",
         adapters::scaled_dot_product_attention_backward<OpArguments>, a.Like(a.shape), x,
         a.Like(FewRows(a, x).shape()), FewRows(a, x), a.Like(a.shape), a.Like(Leading(a.shape)),
         a.Scalar(), a.Like({1}), a.Code(0, 2), a.Flag()),
};
// clang-format on

}  // namespace

Tensor OpCase::operator()(RandomSteps& steps, const Tensor& x, bool wild) const {
  OpArguments draw(steps, x, wild);
  return apply(draw, x);
}

std::span<const OpCase> EveryOp() {
  static const std::vector<OpCase> all = [] {
    std::vector<OpCase> cases(std::begin(kTailoredCalls), std::end(kTailoredCalls));
    for (const OpCase& plain : kPlainCalls) {
      // The random programs take gradients themselves, of losses that have one element.
      const std::string_view name = plain.name;
      if (name != "grad" && std::ranges::find(cases, name, &OpCase::name) == cases.end())
        cases.push_back(plain);
    }
    return cases;
  }();
  return all;
}

}  // namespace stitchjit::test
