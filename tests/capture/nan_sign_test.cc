// A computed NaN has either sign, so a result that depended on it would depend on fusion.
#include <cmath>
#include <set>

#include "tests/support/random_program.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class NanSign : public testing::Test {
 protected:
  // Each pair of special values, as the two parts of a complex number or as two real operands.
  std::pair<Tensor, Tensor> Pairs(double nan) const {
    const Tensor values = context_.tensor<double>({nan, INFINITY, -INFINITY, 0, -0.0, 2, -1e300});
    return {broadcast_to(values, {7, 7}), broadcast_to(expand_dims(values, 1), {7, 7})};
  }

  template <typename Op>
  void Try(const char* name, Op op) {
    for (const bool is_complex : {false, true}) {
      const auto result = [&](double nan) {
        auto [a, b] = Pairs(nan);
        if (is_complex) std::tie(a, b) = std::pair(complex(a, b), complex(b, a));
        if constexpr (std::is_invocable_v<Op, sj_scope*, sj_tensor*>) {
          return CanonicalBytes(context_.call(op, a));
        } else {
          return CanonicalBytes(context_.call(op, a, b));
        }
      };
      try {
        if (result(NAN) != result(-NAN)) readers.insert(name);
      } catch (const sj::Error& error) {
        EXPECT_EQ(error.code(), SJ_ERROR_TYPE) << name;
      }
    }
  }

  std::set<std::string> readers;

 private:
  const sj::Context context_ = NewFusingContext();
};

TEST_F(NanSign, IsReadByTwoElementwiseOpsAlone) {
#define SJ_UNARY_OP(name, summary) Try(#name, sj_##name);
#define SJ_BINARY_OP(name, summary) Try(#name, sj_##name);
#include <stitchjit/elementwise.def>
  EXPECT_THAT(readers, ElementsAre("copysign", "signbit"));
}

}  // namespace
}  // namespace stitchjit::test
