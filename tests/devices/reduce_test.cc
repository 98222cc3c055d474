#include "devices/collective/reduce.h"

#include "ir/scalar.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using devices::collective::Reduction;
using ir::DType;
using ir::Scalar;

template <typename T>
std::vector<T> Folded(Reduction reduction, DType dtype, const std::vector<double>& weights,
                      const std::vector<T>& terms) {
  std::vector<T> results(terms.size() / weights.size());
  ReduceOverRanks(reduction, dtype, weights, reinterpret_cast<const std::byte*>(terms.data()),
                  std::ssize(results), reinterpret_cast<std::byte*>(results.data()));
  return results;
}

TEST(ReduceOverRanks, RoundsEveryHalfAsTheReferenceDoes) {
  constexpr int kCount = 1 << 16;
  std::mt19937 rng(1);
  std::vector<uint16_t> terms(size_t{2} * kCount);
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    for (const int divisor : {1, 2}) {
      for (int i = 0; i < kCount; ++i) {
        terms[i] = i;
        terms[kCount + i] = i % 2 == 0 ? rng() : i + rng() % 2048;
      }
      const auto found =
          Folded(divisor == 1 ? Reduction::kSum : Reduction::kMean, dtype, {1, 1}, terms);
      const auto wide = [&](uint16_t bits) {
        return static_cast<float>(Scalar{dtype, bits}.AsDouble());
      };
      for (int i = 0; i < kCount; ++i) {
        const float exact =
            (wide(terms[i]) + wide(terms[kCount + i])) / static_cast<float>(divisor);
        if (std::isnan(exact) && std::isnan(wide(found[i]))) continue;
        ASSERT_EQ(found[i], Scalar::FromDouble(dtype, exact).bits) << Name(dtype) << " " << i;
      }
    }
  }
}

TEST(ReduceOverRanks, AddsInTheOrderOfTheRanksAndWraps) {
  EXPECT_THAT(Folded<float>(Reduction::kSum, DType::kF32, {1, 1, 1}, {1e8, 1, 1, 1e8, -1e8, -1e8}),
              ElementsAre(0, 0));
  EXPECT_THAT(Folded<float>(Reduction::kSum, DType::kF32, {1, 1, 1}, {1e8, -1e8, 1}),
              ElementsAre(1));
  EXPECT_THAT(Folded<int32_t>(Reduction::kSum, DType::kI32, {1, 1}, {INT32_MAX, 1}),
              ElementsAre(INT32_MIN));
}

TEST(ReduceOverRanks, NanWins) {
  for (const Reduction reduction : {Reduction::kMax, Reduction::kMin}) {
    EXPECT_THAT(Folded<float>(reduction, DType::kF32, {1, 1}, {kNan, 1, 1, kNan}),
                testing::Each(testing::IsNan()));
  }
}

TEST(ReduceOverRanks, WeighsAMean) {
  const std::vector<float> terms = {2, kNan, 6};
  EXPECT_THAT(Folded(Reduction::kMean, DType::kF32, {1e300, 0, 3e300}, terms),
              ElementsAre(testing::FloatEq(5)));
  EXPECT_THAT(Folded(Reduction::kMean, DType::kF32, {0, 0, 0}, terms), ElementsAre(0));
  const float zero = Folded<float>(Reduction::kMean, DType::kF32, {1, 1}, {-0.0F, -0.0F})[0];
  EXPECT_TRUE(zero == 0 && std::signbit(zero));
}

}  // namespace
}  // namespace stitchjit::test
