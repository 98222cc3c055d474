// Results that compilers tend to get wrong. Expected values are NumPy's, where it defines them.
#include "ir/scalar.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using testing::DoubleNear;
using testing::IsNan;
using Numerics = Checked;
using LongSums = Fusing;

constexpr int64_t kMin = std::numeric_limits<int64_t>::min();

TEST_F(Numerics, NanWinsExtremes) {
  EXPECT_EQ(argmax(F32({kNan, 4})).item<int64_t>(), 0);
  EXPECT_EQ(argmin(F32({4, kNan, -9, kNan})).item<int64_t>(), 1);
  EXPECT_EQ(argmax(F32({1, 7, 7})).item<int64_t>(), 1);
  EXPECT_THAT(max(F32({kNan, 4})).item<float>(), IsNan());
  EXPECT_THAT(min(F32({4, kNan})).item<float>(), IsNan());
  EXPECT_THAT(Values(maximum(F32({kNan, 1}), F32({1, kNan}))), ElementsAre(IsNan(), IsNan()));
}

TEST_F(Numerics, NoIdentityIsAssumed) {
  const Tensor infinity = F32({kInf});
  EXPECT_THAT((infinity * 0).item<float>(), IsNan());
  EXPECT_THAT(subtract(infinity, infinity).item<float>(), IsNan());
  EXPECT_FALSE(std::signbit((F32({-0.0F}) + 0.0).item<float>()));
  EXPECT_EQ((F32({1e-38F}) * 0.001).item<float>(), 1e-38F * 0.001F);  // Subnormal.
}

TEST_F(Numerics, AProductIsRoundedBeforeItIsUsed) {
  EXPECT_THAT(Values(softmax(F32({1.1F, 1.7F}) * 1e12)), ElementsAre(0, 1));
  const float x = 1 + 0x1p-12F;
  EXPECT_EQ((F32({x}) * F32({x}) - F32({x * x})).item<float>(), 0);
}

TEST_F(Numerics, HalfTypesRoundAtEveryOp) {
  EXPECT_EQ(astype(astype(F32({2049}), SJ_FLOAT16), SJ_FLOAT32).item<float>(), 2048);
  EXPECT_EQ((astype(F32({256}), SJ_BFLOAT16) + 1 + 1).item<float>(), 256);
  // Rounding to float32 first would land on the tie, and then go down.
  EXPECT_EQ(astype(F64({2049 + 0x1p-30}), SJ_FLOAT16).item<float>(), 2050);
}

TEST_F(Numerics, IntegerDivisionRoundsDownAndNeverTraps) {
  const Tensor a = I64({-7, kMin, 5, 7});
  const Tensor b = I64({2, -1, 0, -2});
  EXPECT_THAT(floor_divide(a, b).read<int64_t>(), ElementsAre(-4, kMin, 0, -4));
  EXPECT_THAT((a % b).read<int64_t>(), ElementsAre(1, 0, 0, -1));
  EXPECT_EQ(floor_divide(context.tensor<int32_t>({INT32_MIN}), -1).item<int32_t>(), INT32_MIN);
}

TEST_F(Numerics, LongShiftsShiftEverythingOut) {
  EXPECT_THAT((I64({1000, -1000}) >> 64).read<int64_t>(), ElementsAre(0, -1));
  EXPECT_EQ((I64({1000}) << 64).item<int64_t>(), 0);
}

TEST_F(Numerics, CastsTruncateAndSaturate) {
  const Tensor x = F32({-1.9F, kNan, 3e9F, -kInf});
  EXPECT_THAT(x.read<int32_t>(), ElementsAre(-1, 0, INT32_MAX, INT32_MIN));
  EXPECT_THAT(x.read<uint8_t>(), ElementsAre(0, 0, 255, 0));
  EXPECT_THAT(context.scalar(3e9).read<int32_t>(), ElementsAre(INT32_MAX));  // Folded on the host.
}

TEST_F(Numerics, LargeArgumentsAndOffsetsStayAccurate) {
  EXPECT_EQ(tanh(F32({50})).item<float>(), 1);
  EXPECT_EQ(var(F32({10000, 10001, 10002, 10003})).item<float>(), 1.25);
  EXPECT_THAT(Values(log10(F64({1e3, 1e15}))), ElementsAre(3, 15));
  EXPECT_THAT(Values(pow(F64({2, 10, -3}), F64({10, 5, 5}))), ElementsAre(1024, 1e5, -243));
}

TEST_F(LongSums, DoNotDrift) {
  const Tensor tenths = F32(std::vector(1'000'000, 0.1F));
  EXPECT_NEAR(sum(tenths).item<float>(), 100000.01, 0.02);
  EXPECT_THAT(Values(sum(reshape(tenths, {-1, 2}), {0})), testing::Each(DoubleNear(50000, 0.05)));
  EXPECT_NEAR(cumulative_sum(tenths, 0).read<float>().back(), 100000.01, 0.02);
  EXPECT_NEAR(matmul(tenths, context.ones(SJ_FLOAT32, {1'000'000})).item<float>(), 100000.01, 0.02);
  EXPECT_EQ(sum(context.ones(SJ_FLOAT32, {1 << 25})).item<float>(), 1 << 25);
}

// Equal terms round the same way each time, which is the worst case for the checker's bound.
TEST_F(LongSums, OfEqualDoublesPassTheCheck) {
  const Tensor tenths = F64(std::vector(200'000, 0.1));
  EXPECT_NEAR(cumulative_sum(tenths, 0).read<double>().back(), 20'000, 2e-8);
  EXPECT_THAT(Values(sum(reshape(tenths, {-1, 2}), {0})), testing::Each(DoubleNear(10'000, 1e-8)));
}

TEST_F(LongSums, OffsetsPassTwoToThe31) {
  const int64_t side = 100'003;
  const auto far = [&] {
    const Tensor grid = broadcast_to(I64(context.arange(side).read<int64_t>()), {side, side});
    return reshape(matrix_transpose(grid), {-1});
  };
  EXPECT_THAT(take(far(), I64({side * side - 1, side * 50'000}), 0).read<int64_t>(),
              ElementsAre(side - 1, 50'000));
  EXPECT_THAT((slice(far(), 0, side * 70'000 - 1, side * 70'000 + 1) + 1).read<int64_t>(),
              ElementsAre(70'000, 70'001));
}

// Every elementwise op on every pair of edge cases, as vectors and as scalars.
class EdgeCases : public Checked, public testing::WithParamInterface<sj_dtype> {
 protected:
  Tensor Edges() {
    const auto dtype = static_cast<ir::DType>(GetParam());
    std::vector<ir::Scalar> edges = {ir::Scalar::Lowest(dtype),
                                     ir::Scalar::Highest(dtype),
                                     {dtype, 1},
                                     {dtype, ir::Scalar::Highest(dtype).bits - 1}};
    for (const double value :
         {0.0,  -0.0, 0.3,  0.5,     1.0,     -1.0,   2.0,     -2.5, 7.0,  8.0,         31.0,
          32.0, 63.0, 64.0, 65519.0, 65520.0, 0x1p31, -0x1p63, 1e-7, 1e20, double{kNan}}) {
      edges.push_back(ir::Scalar::FromDouble(dtype, value));
    }
    std::string bytes;
    for (const ir::Scalar& edge : edges)
      bytes.append(reinterpret_cast<const char*>(&edge.bits), ByteWidth(dtype));
    return context.tensor(GetParam(), {std::ssize(edges)}, bytes.data());
  }

  // The check mode makes a wrong result an error.
  static void ExpectRightOrRefused(const std::function<Tensor()>& op, size_t number) {
    try {
      op().wait();
    } catch (const sj::Error& error) {
      EXPECT_EQ(error.code(), SJ_ERROR_TYPE) << "op " << number << ": " << error.what();
    }
  }
};

TEST_P(EdgeCases, MatchTheReference) {
  const Tensor x = Edges();
  size_t number = 0;
  for (const auto op : {sj_add,
                        sj_subtract,
                        sj_multiply,
                        sj_divide,
                        sj_floor_divide,
                        sj_remainder,
                        sj_pow,
                        sj_maximum,
                        sj_minimum,
                        sj_copysign,
                        sj_nextafter,
                        sj_bitwise_and,
                        sj_bitwise_or,
                        sj_bitwise_xor,
                        sj_bitwise_left_shift,
                        sj_bitwise_right_shift,
                        sj_equal,
                        sj_not_equal,
                        sj_less,
                        sj_less_equal}) {
    ExpectRightOrRefused([&] { return context.call(op, expand_dims(x, 1), x); }, number++);
    for (int64_t i = 0; i < x.size(0); ++i) {
      const int64_t j = (i * 7 + 1) % x.size(0);
      ExpectRightOrRefused(
          [&] { return context.call(op, slice(x, 0, i, i + 1), slice(x, 0, j, j + 1)); }, number);
    }
  }
  for (const auto op : {sj_negative, sj_abs, sj_bitwise_invert, sj_signbit, sj_floor, sj_ceil,
                        sj_trunc, sj_round, sj_sqrt, sj_exp}) {
    ExpectRightOrRefused([&] { return context.call(op, x); }, number++);
  }
  for (const sj_dtype to : kDTypes) ExpectRightOrRefused([&] { return astype(x, to); }, number++);
  EXPECT_GT(context.wait().stats().kernels_compiled, 30);
}

INSTANTIATE_TEST_SUITE_P(DTypes, EdgeCases, testing::ValuesIn(kDTypes));

// Sizes on either side of the register tile, the cache panels and the block of depth.
TEST_F(Numerics, MatmulEdgesInEveryLayout) {
  const Shape sizes[] = {{2, 2, 2}, {7, 257, 17}, {5, 3, 530}, {521, 260, 3}, {13, 512, 33}};
  for (const sj_dtype dtype : {SJ_FLOAT32, SJ_FLOAT64, SJ_INT32, SJ_BFLOAT16}) {
    for (const Shape& s : sizes) {
      for (int layout = 0; layout < 4; ++layout) {
        const auto operand = [&](int64_t rows, int64_t columns, bool swapped) {
          const Tensor x =
              Random(swapped ? Shape{columns, rows} : Shape{rows, columns}, dtype, -9, 9);
          return swapped ? matrix_transpose(x) : x;
        };
        EXPECT_NO_THROW(
            matmul(operand(s[0], s[1], layout % 2 == 1), operand(s[1], s[2], layout >= 2)).wait());
      }
    }
  }
  EXPECT_EQ(context.wait().stats().matmuls_run, 80);
}

// LLVM can see that both vectors are zero.
TEST_F(Numerics, ZeroOverZeroIsNanWhenBothAreKnown) {
  const Tensor x = context.tensor<int32_t>({1, 2, 3});
  EXPECT_TRUE(std::isnan(mean((x - x) / (x - x)).item<double>()));
}

// For the sign, LLVM narrows the f64 total to f16 in one call of its run-time library.
TEST_F(Numerics, AHalfTakesTheSignOfASum) {
  const Tensor total = sum(astype(F32({-1, -2, 1, 2}, {2, 2}), SJ_FLOAT16), {1});
  EXPECT_THAT(Values(asinh(total)), ElementsAre(-1.818359375, 1.818359375));
}

TEST_F(Numerics, ComparisonsAcrossSignsAreExact) {
  const Tensor large = context.tensor<uint64_t>({uint64_t{1} << 63, UINT64_MAX});
  const Tensor signed_ones = I64({INT64_MAX, -1});
  EXPECT_THAT(Values(large == signed_ones), ElementsAre(0, 0));
  EXPECT_THAT(Values(large != signed_ones), ElementsAre(1, 1));
  EXPECT_THAT(Values(large <= signed_ones), ElementsAre(0, 0));
  EXPECT_THAT(Values(signed_ones < (uint64_t{1} << 63)), ElementsAre(1, 1));
}

}  // namespace
}  // namespace stitchjit::test
