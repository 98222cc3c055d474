// What each op means, by example. Expected values are NumPy's.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using testing::Pointwise;

class Ops : public Checked {
 protected:
  Tensor Grid() const { return I64({0, 1, 2, 3, 4, 5}, {2, 3}); }

  static void Expect(const Tensor& x, const Shape& shape, const std::vector<double>& values) {
    EXPECT_EQ(x.shape(), shape);
    EXPECT_THAT(Values(x), Pointwise(testing::NanSensitiveDoubleNear(1e-6), values));
  }
};

TEST_F(Ops, ScalarsAdoptATensorsDtype) {
  const Tensor bytes = context.tensor<uint8_t>({200});
  EXPECT_EQ((bytes + 100).dtype(), SJ_UINT8);
  EXPECT_EQ((bytes + 100).item<int>(), 44);
  EXPECT_EQ((F32({1}) * 0.1).dtype(), SJ_FLOAT32);
  EXPECT_EQ((bytes * 0.5).dtype(), SJ_FLOAT64);
  EXPECT_EQ((bytes / 400).item<double>(), 0.5);
  EXPECT_EQ(((bytes > 1) + 1).dtype(), SJ_INT64);
  EXPECT_TRUE((bytes < 300).item<bool>());
  EXPECT_TRUE((bytes > -1).item<bool>());
  EXPECT_EQ((F32({1}) + reshape(F64({1}), {})).dtype(), SJ_FLOAT64);  // No axes, but no scalar.
}

TEST_F(Ops, Creation) {
  sj_device* const cpu = context.device();
  Expect(context.call(sj_arange, cpu, SJ_INT8, 5, -2, -3), {3}, {5, 2, -1});
  Expect(context.call(sj_arange, cpu, SJ_INT8, 5, 5, 1), {0}, {});
  Expect(context.call(sj_arange_real, cpu, SJ_FLOAT32, 0, 1, 0.4), {3}, {0, 0.4, 0.8});
  Expect(context.call(sj_linspace, cpu, SJ_FLOAT64, 1, 2, 3, true), {3}, {1, 1.5, 2});
  Expect(context.call(sj_linspace, cpu, SJ_FLOAT64, 1, 2, 2, false), {2}, {1, 1.5});
  Expect(context.call(sj_linspace, cpu, SJ_FLOAT64, 1, 2, 1, true), {1}, {1});
  Expect(context.call(sj_eye, cpu, SJ_BOOL, 2, 3, 1), {2, 3}, {0, 1, 0, 0, 0, 1});
  Expect(context.call(sj_full, cpu, SJ_INT16, Shape{2}.data(), 1, context.scalar(7)), {2}, {7, 7});
  Expect(context.call(sj_tril, Grid(), 0), {2, 3}, {0, 0, 0, 3, 4, 0});
  Expect(context.call(sj_triu, Grid(), 1), {2, 3}, {0, 1, 2, 0, 0, 5});
  Expect(ones_like(Grid()) + zeros_like(Grid()), {2, 3}, {1, 1, 1, 1, 1, 1});
}

TEST_F(Ops, ElementwiseCompositions) {
  const Tensor x = F32({-2.5, 0, 0.5, kInf, kNan});
  Expect(sign(x), {5}, {-1, 0, 1, 1, kNan});
  Expect(sign(I64({-7, 0, 7})), {3}, {-1, 0, 1});
  Expect(round(x), {5}, {-2, 0, 0, kInf, kNan});
  Expect(reciprocal(x), {5}, {-0.4, kInf, 2, 0, kNan});
  Expect(isnan(x) * 4 + isinf(x) * 2 + isfinite(x), {5}, {1, 1, 1, 2, 4});
  Expect(clip(x, -1, 1), {5}, {-1, 0, 0.5, 1, kNan});
  Expect(logical_not(x) * 4 + logical_xor(x, 1) * 2 + logical_and(x, logical_or(x, 0)), {5},
         {1, 6, 1, 1, 1});
  Expect(pow(x, 3), {5}, {-15.625, 0, 0.125, kInf, kNan});
  Expect(logaddexp(F64({0, -kInf, kInf, 1000, kNan}), F64({0, -kInf, kInf, 0, 0})), {5},
         {std::log(2), -kInf, kInf, 1000, kNan});
  Expect(F64({5.5, -5.5}) % 2, {2}, {1.5, 0.5});
  Expect(greater_equal(Grid(), I64({1, 4}, {2, 1})), {2, 3}, {0, 1, 1, 0, 1, 1});
}

TEST_F(Ops, Views) {
  Expect(matrix_transpose(Grid()), {3, 2}, {0, 3, 1, 4, 2, 5});
  Expect(reshape(matrix_transpose(Grid()), {2, -1}), {2, 3}, {0, 3, 1, 4, 2, 5});
  Expect(flip(Grid(), {0, 1}), {2, 3}, {5, 4, 3, 2, 1, 0});
  Expect(squeeze(expand_dims(expand_dims(Grid(), -1), 0), {0}), {2, 3, 1}, {0, 1, 2, 3, 4, 5});
  Expect(broadcast_to(I64({1, 2}, {2, 1}), {2, 2}), {2, 2}, {1, 1, 2, 2});
  Expect(slice(Grid(), 1, -2, 100), {2, 2}, {1, 2, 4, 5});
  Expect(slice(Grid(), 1, INT64_MAX, INT64_MIN, -2), {2, 2}, {2, 0, 5, 3});
  Expect(slice(Grid(), 1, 1, 3, INT64_MAX), {2, 1}, {1, 4});
  Expect(slice(Grid(), 0, 2, 1), {0, 3}, {});
  Expect(context.call(sj_slice, Grid(), Shape{1, 0}.data(), Shape{1, 1}.data(), Shape{3, 2}.data(),
                      nullptr, 2),
         {1, 2}, {4, 5});
}

TEST_F(Ops, JoiningPickingAndReplacing) {
  Expect(sj::concat({Grid(), F32({9, 8}, {2, 1}), I64({}, {2, 0})}, 1), {2, 4},
         {0, 1, 2, 9, 3, 4, 5, 8});
  Expect(sj::stack({I64({1, 2}), I64({3, 4})}, 1), {2, 2}, {1, 3, 2, 4});
  Expect(context.call(sj_pad, I64({1, 2}, {1, 2}), Shape{1, 0}.data(), Shape{0, 1}.data(), 2,
                      SJ_PAD_CONSTANT, context.scalar(9)),
         {2, 3}, {9, 9, 9, 1, 2, 9});
  Expect(slice_update(Grid(), I64({7, 8}), 1, INT64_MAX, INT64_MIN, -2), {2, 3},
         {8, 1, 7, 8, 4, 7});
  Expect(take(Grid(), I64({-1, 0}, {2, 1}), 1), {2, 2, 1}, {2, 0, 5, 3});
  Expect(take_along_axis(Grid(), I64({2, 0}, {2, 1}), 1), {2, 1}, {2, 3});
  Expect(put(I64({0, 0}), I64({0, 0}), I64({5, 6}), 0), {2}, {6, 0});
  Expect(add_at(Grid(), I64({1, 1}), context.scalar(10), 0), {2, 3}, {0, 1, 2, 23, 24, 25});
  Expect(put_along_axis(Grid(), I64({2, 0}, {2, 1}), context.scalar(9), 1), {2, 3},
         {0, 1, 9, 9, 4, 5});
}

TEST_F(Ops, Reductions) {
  const Tensor cube = reshape(context.arange(12), {2, 3, 2});
  Expect(sum(cube, {0, 2}), {3}, {14, 22, 30});
  Expect(max(cube, {1}, true), {2, 1, 2}, {4, 5, 10, 11});
  Expect(sum(Grid(), {}), {2, 3}, {0, 1, 2, 3, 4, 5});
  Expect(prod(Grid(), {1}), {2}, {0, 60});
  Expect(mean(Grid(), {0}), {3}, {1.5, 2.5, 3.5});
  Expect(context.call(sj_std, Grid(), Shape{1}.data(), 1, 1.0, false), {2}, {1, 1});
  Expect(all(Grid(), {1}) * 2 + any(Grid(), {1}), {2}, {1, 3});
  Expect(argmax(Grid(), SJ_FLATTENED, true), {1, 1}, {5});
  Expect(argmin(-Grid(), 0), {3}, {1, 1, 1});
  Expect(context.call(sj_cumulative_sum, Grid(), 1, SJ_NO_DTYPE, true), {2, 4},
         {0, 0, 1, 3, 0, 3, 7, 12});
  Expect(cumulative_max(abs(Grid() - 3.5), 1), {2, 3}, {3.5, 3.5, 3.5, 0.5, 0.5, 1.5});
  Expect(cumulative_min(abs(Grid() - 3), 0), {2, 3}, {3, 2, 1, 0, 1, 1});
  Expect(cumulative_prod(Grid() + 1, 0), {2, 3}, {1, 2, 3, 4, 10, 18});
  EXPECT_EQ(sum(context.tensor<uint8_t>({200, 200})).dtype(), SJ_UINT64);
  EXPECT_EQ(sum(context.tensor<bool>({true, true})).item<int>(), 2);
  EXPECT_EQ(sum(context.ones(SJ_FLOAT16, {5000})).item<float>(), 5000);
}

TEST_F(Ops, OnNoElements) {
  const Tensor none = F32({}, {2, 0});
  Expect(sum(none, {1}), {2}, {0, 0});
  Expect(prod(none), {}, {1});
  Expect(mean(none), {}, {kNan});
  Expect(all(none) * 2 + any(none), {}, {2});
  Expect(max(none, {0}), {0}, {});
  Expect(matmul(none, matrix_transpose(none)), {2, 2}, {0, 0, 0, 0});
  Expect(softmax(none), {2, 0}, {});
  Expect(take(Grid(), I64({}), 0), {0, 3}, {});
}

TEST_F(Ops, Matmul) {
  Expect(matmul(Grid(), matrix_transpose(Grid())), {2, 2}, {5, 14, 14, 50});
  Expect(matmul(Grid(), I64({1, 0, 2})), {2}, {4, 13});
  Expect(matmul(I64({1, 2}), Grid()), {3}, {6, 9, 12});
  Expect(matmul(I64({1, 2}), I64({3, 4})), {}, {11});
  Expect(matmul(I64({1, 1, 1, 0}, {2, 1, 1, 2}), reshape(context.arange(8), {2, 2, 2})),
         {2, 2, 1, 2}, {2, 4, 10, 12, 0, 1, 4, 5});
  Expect(matmul(context.tensor<int8_t>({100, 100}), context.tensor<int8_t>({2, 1})), {}, {44});
}

TEST_F(Ops, Layers) {
  const Tensor x = F64({-1, 0, 2});
  Expect(relu(x), {3}, {0, 0, 2});
  Expect(sigmoid(x), {3}, {0.268941421, 0.5, 0.880797078});
  Expect(silu(x), {3}, {-0.268941421, 0, 1.761594156});
  Expect(gelu(x), {3}, {-0.158655254, 0, 1.954499736});
  Expect(softmax(x), {3}, {0.042010066, 0.114195199, 0.843794734});
  Expect(logsumexp(x), {}, {2.169846020});
  Expect(log_softmax(x), {3}, {-3.169846020, -2.169846020, -0.169846020});
  Expect(cross_entropy(x, context.scalar(1)), {}, {2.169846020});
  Expect(layer_norm(F64({1, 3}), F64({2, 3}), F64({10, 20}), 0), {2}, {8, 23});
  Expect(rms_norm(F64({1, 7}), {}, 0), {2}, {0.2, 1.4});
  const Tensor same = context.ones(SJ_FLOAT32, {2, 4});
  Expect(attention(same, same, F32({2, 4}, {2, 1}), {}, true), {2, 1}, {2, 3});
  Expect(attention(F32({1, 0, 0, 0}, {1, 4}), F32({2, 0, 0, 0, 0, 0, 0, 0}, {2, 4}),
                   F32({1, 0}, {2, 1})),
         {1, 1}, {0.731058579});
}

TEST_F(Ops, Arranging) {
  const auto pad = [&](int32_t mode) { return sj::pad(I64({1, 2, 3}), {4}, {1}, mode); };
  Expect(pad(SJ_PAD_CONSTANT), {8}, {0, 0, 0, 0, 1, 2, 3, 0});
  Expect(pad(SJ_PAD_EDGE), {8}, {1, 1, 1, 1, 1, 2, 3, 3});
  Expect(pad(SJ_PAD_REFLECT), {8}, {1, 2, 3, 2, 1, 2, 3, 2});
  Expect(pad(SJ_PAD_SYMMETRIC), {8}, {3, 3, 2, 1, 1, 2, 3, 3});
  Expect(pad(SJ_PAD_WRAP), {8}, {3, 1, 2, 3, 1, 2, 3, 1});
  Expect(roll(Grid(), -7), {2, 3}, {1, 2, 3, 4, 5, 0});
  Expect(repeat(Grid(), I64({2, 0, 1}), 1), {2, 3}, {0, 0, 2, 3, 3, 5});
  Expect(tile(I64({1, 2}), {2, 2}), {2, 4}, {1, 2, 1, 2, 1, 2, 1, 2});
  Expect(diff(I64({1, 4, 9, 16}), 2, 0), {2}, {2, 2});
}

TEST_F(Ops, Contractions) {
  Expect(sj::einsum("ij,kj", {Grid(), Grid()}), {2, 2}, {5, 14, 14, 50});
  Expect(sj::einsum("ii", {slice(Grid(), 1, 0, 2)}), {}, {4});
  Expect(sj::einsum("...j,j->...", {Grid(), I64({1, 0, 1})}), {2}, {2, 8});
  Expect(vecdot(Grid(), I64({1, 0, 1})), {2}, {2, 8});
  EXPECT_FAILS(sj::einsum("ij,jk", {Grid(), Grid()}), SJ_ERROR_VALUE, "einsum:", "size 2 for 'j'");
}

TEST_F(Ops, TheCppWrapperPassesEveryArgument) {
  EXPECT_EQ(sum(Grid(), sj::Axes::all(), true, SJ_FLOAT32).dtype(), SJ_FLOAT32);
  Expect(sum(Grid(), sj::Axes::all(), true), {1, 1}, {15});
  Expect(sum(Grid(), {}), {2, 3}, {0, 1, 2, 3, 4, 5});
  Expect(var(Grid(), {1}, false, 1), {2}, {1, 1});
  Expect(sj::std(Grid(), {0}), {3}, {1.5, 1.5, 1.5});
  Expect(cumulative_sum(I64({1, 2}), 0, true), {3}, {0, 1, 3});
  Expect(clip(Grid(), {}, 2), {2, 3}, {0, 1, 2, 2, 2, 2});
  Expect(pad(I64({1}), {1}, {0}, SJ_PAD_CONSTANT, 7), {2}, {7, 1});
  Expect(full(context, {2}, true, SJ_INT8), {2}, {1, 1});
  Expect(slice(Grid(), {0}, {3}, {2}, {1}), {2, 2}, {0, 2, 3, 5});
  Expect(slice(Grid(), {1}, {2}, {1}), {1, 3}, {3, 4, 5});
  Expect(slice_update(Grid(), {0, 1}, {1, 3}, 9), {2, 3}, {0, 9, 9, 3, 4, 5});
  EXPECT_FAILS(slice(Grid(), {0, 0}, {1}), SJ_ERROR_VALUE,
               "slice: stops has 1 entries, but starts has 2");
}

TEST_F(Ops, TheCppWrapperReturnsSeveralResults) {
  const auto [values, indices] = topk(Grid(), 1, 0, false);
  Expect(values, {1, 3}, {0, 1, 2});
  Expect(indices, {1, 3}, {0, 0, 0});
  Expect(unique(I64({5, 3, 5})).counts, {2}, {1, 2});
  const std::vector<Tensor> positions = nonzero(Grid() > 3);
  ASSERT_EQ(positions.size(), 2);
  Expect(positions[1], {2}, {1, 2});
  const auto [clipped, norm] = sj::clip_grad_norm({F32({3}), F32({4})}, 1);
  Expect(clipped.at(1), {1}, {0.8});
  Expect(norm, {}, {5});
  EXPECT_FAILS(topk(Grid(), 9), SJ_ERROR_VALUE, "topk: k is 9");
}

}  // namespace
}  // namespace stitchjit::test
