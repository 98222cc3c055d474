#include <bit>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

sj_element Scalar(double value) {
  return {std::bit_cast<uint64_t>(value), SJ_FLOAT64, SJ_ELEMENT_HOST_SCALAR, 0};
}

double ValueOf(const sj_element& x) { return std::bit_cast<double>(x.bits); }

class Shortcuts : public Unchecked {
 protected:
  ~Shortcuts() override { sj_scope_destroy(scope); }

  bool Apply(const char* op, const std::vector<sj_operand>& operands) {
    return sj_try_apply(scope, sj_shortcut(op), operands.data(), std::ssize(operands), &result);
  }
  std::vector<double> Result() const {
    return Tensor(context, sj_tensor_retain(result.tensor)).read<double>();
  }

  sj_scope* const scope = sj_scope_create(context.get());
  sj_operand result = {};
};

TEST_F(Shortcuts, ReadAndWriteOneElement) {
  const Tensor x = F64({1, 2, 3});
  const int64_t last = -1, beyond = 3;
  sj_element element = Scalar(7);
  ASSERT_TRUE(sj_tensor_try_store(x.get(), scope, &last, 1, &element));
  EXPECT_THAT(x.read<double>(), ElementsAre(1, 2, 7));
  element = {};
  ASSERT_TRUE(sj_tensor_try_load(x.get(), scope, &last, 1, &element));
  EXPECT_EQ(ValueOf(element), 7);
  EXPECT_FALSE(sj_tensor_try_load(x.get(), scope, &beyond, 1, &element));
  EXPECT_FALSE(sj_tensor_try_store(x.get(), scope, &beyond, 1, &element));
}

TEST_F(Shortcuts, GiveElementsAndTensors) {
  const Tensor x = F64({1, 2, 3});
  ASSERT_TRUE(Apply("subtract", {{nullptr, Scalar(5)}, {nullptr, Scalar(2)}}));
  EXPECT_EQ(result.tensor, nullptr);
  EXPECT_EQ(ValueOf(result.element), 3);
  ASSERT_TRUE(Apply("subtract", {{nullptr, Scalar(5)}, {x.get()}}));
  EXPECT_THAT(Result(), ElementsAre(4, 3, 2));
  ASSERT_TRUE(Apply("matmul", {{x.get()}, {x.get()}}));
  EXPECT_EQ(ValueOf(result.element), 14);
  ASSERT_TRUE(Apply("max", {{x.get()}}));
  EXPECT_EQ(ValueOf(result.element), 3);
}

TEST_F(Shortcuts, TakeComplexElements) {
  const auto bits = [](double x) { return std::bit_cast<uint64_t>(x); };
  const sj_element z = {bits(3), SJ_COMPLEX128, SJ_ELEMENT_COMMITTED, bits(4)};
  ASSERT_TRUE(Apply("abs", {{nullptr, z}}));
  EXPECT_EQ(ValueOf(result.element), 5);
  ASSERT_TRUE(Apply("multiply", {{nullptr, z}, {nullptr, z}}));
  const Tensor square(context, sj_tensor_retain(sj_tensor_from_element(scope, &result.element)));
  EXPECT_EQ(real(square).item<double>(), -7);
  EXPECT_EQ(imag(square).item<double>(), 24);
  const int64_t first = 0;
  EXPECT_FALSE(sj_tensor_try_store(F64({1, 2}).get(), scope, &first, 1, &z));
}

TEST_F(Shortcuts, UpdateOnlyAValueThatNothingElseSees) {
  const Tensor x = F64({1, 2, 3});
  const sj_operand two = {nullptr, Scalar(2)};
  ASSERT_TRUE(sj_tensor_try_update(x.get(), scope, sj_shortcut("multiply"), &two));
  const Tensor same = copy(x);
  EXPECT_FALSE(sj_tensor_try_update(x.get(), scope, sj_shortcut("multiply"), &two));
  EXPECT_THAT(x.read<double>(), ElementsAre(2, 4, 6));
  EXPECT_THAT(same.read<double>(), ElementsAre(2, 4, 6));
}

TEST_F(Shortcuts, DeclineWhatTheGeneralCallMustDo) {
  const Tensor x = F64({1, 2, 3}), two = F64({1, 2}), large = Random({5000}, SJ_FLOAT64);
  const Tensor pending = slice(large * 2, 0, 0, 3), foreign = NewContext().tensor(std::vector{1.0});
  EXPECT_FALSE(Apply("add", {{x.get()}, {two.get()}}));
  EXPECT_FALSE(Apply("add", {{large.get()}, {large.get()}}));
  EXPECT_FALSE(Apply("add", {{x.get()}, {pending.get()}}));
  EXPECT_FALSE(Apply("add", {{x.get()}, {foreign.get()}}));
  EXPECT_FALSE(Apply("bitwise_and", {{x.get()}, {x.get()}}));
  EXPECT_FALSE(Apply("add", {{x.get()}}));
  EXPECT_FALSE(Apply("add", {{x.get()}, {nullptr, {0, 99, 0, 0}}}));
  EXPECT_FALSE(Apply("softmax", {{x.get()}}));
  EXPECT_FALSE(sj_try_apply(scope, 255, &result, 1, &result));
  EXPECT_FALSE(sj_try_apply(nullptr, sj_shortcut("abs"), &result, 1, &result));
}

}  // namespace
}  // namespace stitchjit::test
