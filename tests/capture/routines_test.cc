// A routine that is part of the library, with each of the things that a routine supplies.
#include "bindings_c/boundary.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/routine.h"
#include "ir/reference/evaluate.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// a + b and a * b, for float32 vectors on a CPU. It adds `error` to each product.
class SumAndProduct final : public capture::RecordedRoutine {
 public:
  SumAndProduct(const capture::Tensor& a, float error)
      : types_(2, {a.dtype(), a.shape()}), error_(error) {}

  ir::RoutineKind kind() const override { return ir::RoutineKind::kCustom; }
  absl::Span<const capture::ArrayType> result_types() const override { return types_; }

  void Run(devices::Device&, absl::Span<const devices::RoutineArray> operands,
           absl::Span<const devices::RoutineArray> results) const override {
    const auto floats = [](const devices::RoutineArray& x) {
      return reinterpret_cast<float*>(x.data);
    };
    for (int64_t i = 0; i < types_[0].shape[0]; ++i) {
      floats(results[0])[i] = floats(operands[0])[i] + floats(operands[1])[i];
      floats(results[1])[i] = floats(operands[0])[i] * floats(operands[1])[i] + error_;
    }
  }

  bool EstimateResult(absl::Span<const ir::ReferenceArray* const> operands, int64_t index,
                      ir::ReferenceArray& result) const override {
    for (size_t i = 0; i < result.elements.size(); ++i) {
      result.elements[i] =
          EstimateElementwise(index == 0 ? ir::Op::kAdd : ir::Op::kMultiply, result.dtype,
                              {operands[0]->elements[i], operands[1]->elements[i]});
    }
    return true;
  }

  std::string name() const override { return "the gradient of sum_and_product"; }
  bool Saves(size_t position) const override { return position < 2; }
  std::vector<capture::Tensor> Apply(const Request& request) const override {
    const std::vector<capture::Tensor>& g = request.gradients;
    return {g[0] + g[1] * request.inputs[1], g[0] + g[1] * request.inputs[0]};
  }

 private:
  std::vector<capture::ArrayType> types_;
  float error_;
};

class Routines : public Checked {
 protected:
  std::pair<Tensor, Tensor> Call(const Tensor& a, const Tensor& b, float error = 0) {
    std::array<sj_tensor*, 2> results = {};
    const auto record = [&](const bindings_c::Arguments& in) {
      const capture::Tensor inputs[] = {in(a.get()), in(b.get())};
      const capture::TensorList made = RecordRoutine(
          inputs[0].place(), std::make_shared<SumAndProduct>(inputs[0], error), inputs);
      return std::vector(made.begin(), made.end());
    };
    EXPECT_EQ(
        bindings_c::RunOpInto("sum_and_product", context.scope().get(), results.data(), 2, record),
        nullptr);
    return {Tensor(context, results[0]), Tensor(context, results[1])};
  }
};

TEST_F(Routines, AreCheckedAgainstTheirReference) {
  const Tensor a = F32({1, 2}), b = F32({3, 5});
  const auto [total, product] = Call(a + 1, b);
  EXPECT_THAT(Values(total * product), ElementsAre(30, 120));

  const auto [right, wrong] = Call(a, b, 1);
  EXPECT_THAT(Values(right), ElementsAre(4, 7));
  EXPECT_FAILS(wrong.wait(), SJ_ERROR_INTERNAL, "is 4", "the reference has 3");
}

TEST_F(Routines, PassGradientsFromEachResult) {
  const Tensor a = require_grad(F32({1, 2})), b = require_grad(F32({3, 5}));
  const auto [total, product] = Call(a, b);
  const std::vector<Tensor> gradients = grad(sum(total * 10 + product), {a, b});
  EXPECT_THAT(Values(gradients[0]), ElementsAre(13, 15));
  EXPECT_THAT(Values(gradients[1]), ElementsAre(11, 12));
  EXPECT_THAT(Values(grad(sum(Call(a, b).second), {a})[0]), ElementsAre(3, 5));
}

// The optimizer's rewrites add and drop nodes, but must keep each result beside its routine.
TEST_F(Routines, KeepTheirResultsThroughRewrites) {
  const Tensor a = F32({1, 2, 3, 4});
  const auto [total, product] = Call(a, a);
  const Tensor transposed = permute_dims(reshape(total, {2, 2}), {1, 0}) + 0;
  const Tensor both = sj::concat({product, total}, 0);
  const Tensor picked = take(product, I64({3, 0}), 0);
  const Tensor again = Call(product, product).first;
  EXPECT_THAT(Values(again), ElementsAre(2, 8, 18, 32));
  EXPECT_THAT(Values(transposed), ElementsAre(2, 6, 4, 8));
  EXPECT_THAT(Values(both), ElementsAre(1, 4, 9, 16, 2, 4, 6, 8));
  EXPECT_THAT(Values(picked), ElementsAre(16, 1));
}

}  // namespace
}  // namespace stitchjit::test
