// The general attention, against its definition in single ops.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using testing::Pointwise;

class Attention : public Checked {
 protected:
  static void ExpectNear(const Tensor& x, const Tensor& expected) {
    ASSERT_EQ(x.shape(), expected.shape());
    EXPECT_THAT(Values(x), Pointwise(testing::NanSensitiveDoubleNear(1e-12), Values(expected)));
  }

  // Each of two heads becomes three adjacent heads.
  Tensor Repeated(const Tensor& x) const { return take(x, I64({0, 0, 0, 1, 1, 1}), -3); }

  // The keys have no batch axis, so they broadcast.
  const Tensor query = Random({2, 6, 3, 4}, SJ_FLOAT64);
  const Tensor key = Random({2, 5, 4}, SJ_FLOAT64);
  const Tensor value = Random({2, 2, 5, 7}, SJ_FLOAT64);
  const Tensor bias = Random({6, 1, 5}, SJ_FLOAT64);
  const Tensor scale = context.scalar(0.3);
};

TEST_F(Attention, FollowsItsDefinition) {
  const Tensor mask = Random({2, 1, 3, 5}) > 0;
  const Tensor products = matmul(query, matrix_transpose(Repeated(key)));
  for (const auto& [causal, diagonal] :
       {std::pair{SJ_CAUSAL_NONE, 5}, {SJ_CAUSAL_TOP_LEFT, 0}, {SJ_CAUSAL_BOTTOM_RIGHT, 2}}) {
    const Tensor unseen = triu(context.ones(SJ_BOOL, {3, 5}), diagonal + 1);
    const Tensor seen = where(unseen, context.scalar(-HUGE_VAL), products * scale);
    const Tensor scores = where(mask, seen + bias, context.scalar(-2.0));
    const auto [output, log_sum_exp] = scaled_dot_product_attention(
        query, key, value, scale, bias, mask, context.scalar(-2.0), causal, true);
    ExpectNear(output, matmul(softmax(scores), Repeated(value)));
    ExpectNear(log_sum_exp, log(sum(exp(scores), {-1})));
  }
}

TEST_F(Attention, AQueryThatSeesNoKeyGivesNanOrZeros) {
  const auto column = [&](const std::vector<double>& x) { return reshape(F64(x), {2, 1}); };
  const Tensor x = column({1, 2});
  const Tensor mask = x > 1;
  const auto output = [&](bool zeroes) {
    return scaled_dot_product_attention(x, x * 0, x, {}, {}, mask, {}, SJ_CAUSAL_NONE, false,
                                        zeroes)
        .output;
  };
  ExpectNear(output(false), column({NAN, 1.5}));
  ExpectNear(output(true), column({0, 1.5}));
  ExpectNear(attention(x, x * 0, x, mask), column({0, 1.5}));
  const Tensor none = slice(x, 0, 0, 0);
  ExpectNear(attention(x, none, none, mask), column({0, 0}));
}

TEST_F(Attention, TheBackwardPassGivesTheGradientsOfTheTape) {
  const Tensor q = require_grad(query), k = require_grad(key), v = require_grad(value);
  const auto [output, log_sum_exp] =
      scaled_dot_product_attention(q, k, v, scale, bias, {}, {}, SJ_CAUSAL_TOP_LEFT, true);
  const Tensor gradient = Random(output.shape(), SJ_FLOAT64);
  const sj::AttentionGradients found = scaled_dot_product_attention_backward(
      gradient, query, key, value, output, log_sum_exp, scale, bias, SJ_CAUSAL_TOP_LEFT, true);
  const std::vector<Tensor> expected = grad(sum(output * gradient), {q, k, v});
  ExpectNear(found.query_gradient, expected[0]);
  ExpectNear(found.key_gradient, expected[1]);
  ExpectNear(found.value_gradient, expected[2]);
}

TEST_F(Attention, HalfTypesKeepAWideLogSumExp) {
  const Tensor x = astype(query, SJ_BFLOAT16);
  const auto [output, log_sum_exp] = scaled_dot_product_attention(x, x, x);
  EXPECT_EQ(output.dtype(), SJ_BFLOAT16);
  EXPECT_EQ(log_sum_exp.dtype(), SJ_FLOAT32);
  EXPECT_TRUE(Bytes(output) == Bytes(attention(x, x, x)));
}

TEST_F(Attention, RefusesOperandsThatDoNotFit) {
  const Tensor four = Random({4, 5, 4});
  EXPECT_FAILS(scaled_dot_product_attention(query, four, four, {}, {}, {}, {}, 0, true),
               SJ_ERROR_VALUE, "6 heads of queries cannot share 4");
  EXPECT_FAILS(scaled_dot_product_attention(four, four, four, F32({1, 2})), SJ_ERROR_VALUE,
               "needs a scale with no axes, but got f32[2]");
  EXPECT_FAILS(scaled_dot_product_attention(four, four, four, {}, bias), SJ_ERROR_VALUE,
               "cannot broadcast f32[6,1,5] to [4,5,5]");
  EXPECT_FAILS(scaled_dot_product_attention_backward(query, four, four, four, four, four),
               SJ_ERROR_VALUE, "the gradient f64[2,6,3,4] must have the shape of the output");
  EXPECT_FAILS(scaled_dot_product_attention_backward(four, four, four, four, four, Random({5})),
               SJ_ERROR_VALUE, "log_sum_exp f32[5] must be f32[4,5]");
  const Tensor square = Random({5, 5});
  EXPECT_FAILS(scaled_dot_product_attention(four, four, four, {}, {}, square), SJ_ERROR_TYPE,
               "mask must be bools, not f32[5,5]");
  EXPECT_FAILS(scaled_dot_product_attention(four, four, four, {}, square > 0), SJ_ERROR_TYPE,
               "bias must be numbers, not bool[5,5]");
}

}  // namespace
}  // namespace stitchjit::test
