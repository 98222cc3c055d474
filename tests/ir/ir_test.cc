#include "ir/error.h"
#include "ir/reference/evaluate.h"
#include "ir/text.h"
#include "ir/threefry.h"
#include "tests/support/graph_parser.h"
#include "tests/support/testing.h"

namespace stitchjit::ir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

TEST(DType, PromotesAsTheArrayApiAndThenNumPy) {
  using enum DType;
  const DType cases[][3] = {{kI8, kU8, kI16},   {kI64, kU32, kI64}, {kI8, kU64, kF64},
                            {kU8, kU32, kU32},  {kBool, kI8, kI8},  {kF16, kBF16, kF32},
                            {kF32, kF64, kF64}, {kI8, kF16, kF16},  {kU8, kBF16, kBF16},
                            {kI16, kF16, kF32}, {kI32, kF32, kF64}, {kBool, kF16, kF16}};
  for (const auto& [a, b, result] : cases) {
    EXPECT_EQ(Promote(a, b), result) << Name(a) << " " << Name(b);
    EXPECT_EQ(Promote(b, a), result);
  }
}

TEST(Scalar, EveryHalfRoundTripsAndTiesGoToEven) {
  for (const DType dtype : {DType::kF16, DType::kBF16}) {
    for (uint64_t bits = 0; bits + 1 < Scalar::Highest(dtype).bits; ++bits) {
      const double low = Scalar{dtype, bits}.AsDouble();
      const double high = Scalar{dtype, bits + 1}.AsDouble();
      ASSERT_EQ(Scalar::FromDouble(dtype, -low).bits, bits | 0x8000);
      ASSERT_EQ(Scalar::FromDouble(dtype, (low + high) / 2).bits, bits + bits % 2);
    }
  }
  EXPECT_EQ(Scalar::FromDouble(DType::kF16, 1).bits, 0x3C00);
  EXPECT_EQ(Scalar::FromDouble(DType::kBF16, 1).bits, 0x3F80);
  EXPECT_EQ(Scalar::FromDouble(DType::kF16, 65519).AsDouble(), 65504);
  EXPECT_EQ(Scalar::FromDouble(DType::kF16, 65520), Scalar::Highest(DType::kF16));
}

TEST(Polynomial, IsCanonical) {
  const Polynomial a = Polynomial::Of(0);
  const Polynomial b = Polynomial::Of(1);
  EXPECT_EQ((a + b) * (a - b), a * a - b * b);
  EXPECT_EQ((b * a * 2 - 3 + a).ToString(SlotName), "-3+s0+2*s0*s1");
  EXPECT_EQ((a * b + a + 4).SplitBy(a), std::pair(b + 1, Polynomial(4)));
  EXPECT_EQ((a * b + 1).DividedBy(a), std::nullopt);
}

// The known answers published with Random123.
TEST(Threefry, MatchesItsTestVectors) {
  EXPECT_THAT(Threefry<uint32_t>({0, 0}, {0, 0}), ElementsAre(0x6b200159, 0x99ba4efe));
  EXPECT_THAT(Threefry<uint32_t>({0x13198a2e, 0x03707344}, {0x243f6a88, 0x85a308d3}),
              ElementsAre(0xc4923a9c, 0x483df7a0));
}

constexpr char kScaledRows[] = R"(%0 = input f32[s0,s1] {0}
%1 = constant f32[] (s2)
%2 = multiply f32[s0,s1] %0 %1
%3 = sum f32[s0,1] %2 {1,2}
return %2 %3
)";

TEST(Text, ParsesWhatItPrints) { EXPECT_EQ(ToText(ParseGraph(kScaledRows)), kScaledRows); }

TEST(Text, NamesWhatIsWrong) {
  EXPECT_THAT([] { ParseGraph("%0 = frobnicate f32[]"); },
              ThrowsMessage<Error>(HasSubstr("the name of an op")));
  EXPECT_THAT([] { ParseGraph("%0 = input i8[] {0}\n%1 = exp i8[] %0"); },
              ThrowsMessage<Error>(HasSubstr("%1 (exp): undefined on its dtype")));
  EXPECT_THAT([] { ParseGraph("%0 = abs i8[] %0"); },
              ThrowsMessage<Error>(HasSubstr("does not precede")));
}

TEST(Reference, AllowsNoSlackInExactOpsAndLittleInSums) {
  const float input[] = {1, 2, 3, 4};
  const auto results = EvaluateReference(ParseGraph(kScaledRows), {2, 2, 0x40000000}, {input});
  const auto mismatch = [&](size_t output, std::vector<float> values) {
    return results[output].FindMismatch(values.data());
  };
  EXPECT_EQ(mismatch(0, {2, 4, 6, 8}), std::nullopt);
  EXPECT_THAT(mismatch(0, {2, 4, std::nextafter(6.0F, 7.0F), 8}), Optional(HasSubstr("element 2")));
  EXPECT_EQ(mismatch(1, {6, std::nextafter(14.0F, 15.0F)}), std::nullopt);
  EXPECT_THAT(mismatch(1, {6, 14.00001F}), Optional(HasSubstr("element 1")));
}

TEST(Estimate, GivesUpOnlyOnWhatIsTooCloseToCall) {
  const auto near = [](double value) {
    return Estimate{Scalar::FromDouble(DType::kF32, value), 1e-6};
  };
  EXPECT_EQ(EstimateElementwise(Op::kFloor, DType::kF32, {near(2.5)}).tolerance, 0);
  EXPECT_EQ(EstimateElementwise(Op::kFloor, DType::kF32, {near(3)}).tolerance, 1);
  EXPECT_EQ(EstimateElementwise(Op::kLess, DType::kBool, {near(1), near(2)}).tolerance, 0);
  EXPECT_EQ(EstimateElementwise(Op::kLess, DType::kBool, {near(1), near(1)}).tolerance, INFINITY);
}

}  // namespace
}  // namespace stitchjit::ir
