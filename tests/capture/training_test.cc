// Random numbers and optimiser steps.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using RandomNumbers = Checked;
using AdamW = Checked;
using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::Lt;

TEST_F(RandomNumbers, EachDrawIsFreshButRepeatsWithItsCounter) {
  const sj::Generator generator(7);
  const auto draw = [&] { return random_uniform(context, generator, {5}); };
  const std::vector<float> first = draw().read<float>();
  EXPECT_EQ(Counting([&] { EXPECT_NE(draw().read<float>(), first); }).plan_hits, 1);
  EXPECT_THAT(Values(subtract(draw(), draw())), Each(testing::Ne(0)));
  EXPECT_EQ(sj_generator_counter(generator.get()), 20);
  sj_generator_set_counter(generator.get(), 0);
  EXPECT_EQ(draw().read<float>(), first);
  EXPECT_NE(random_uniform(context, sj::Generator(8), {5}).read<float>(), first);
}

TEST_F(RandomNumbers, ADrawIsTheSameWhereverItIsRecomputed) {
  const Tensor draw = Temporary(random_normal(context, sj::Generator(1), {3, 11}));
  const std::vector<double> transposed = Values(matrix_transpose(draw) * 1);
  EXPECT_EQ(Values(matrix_transpose(F32(draw.read<float>(), {3, 11}))), transposed);
}

TEST_F(RandomNumbers, AWideRangeFavoursNoPart) {
  const int64_t count = 10'000, low = INT64_MIN / 2;
  const Tensor draws = context.call(sj_random_integers, context.device(), SJ_INT64, &count, 1,
                                    sj::Generator(1), low, INT64_MAX);
  EXPECT_GE(min(draws).item<int64_t>(), low);
  EXPECT_NEAR(count_nonzero(draws < 0).item<double>(), count / 3.0, 150);
  EXPECT_NEAR(count_nonzero(draws % 2).item<double>(), count / 2.0, 150);
}

TEST_F(RandomNumbers, HaveTheirDistributions) {
  const sj::Generator generator(1);
  const Shape shape = {100'000};
  for (const sj_dtype dtype : {SJ_BFLOAT16, SJ_FLOAT32, SJ_FLOAT64}) {
    const Tensor uniform = astype(random_uniform(context, generator, shape, dtype), SJ_FLOAT64);
    EXPECT_THAT(Values(uniform), Each(AllOf(Ge(0), Lt(1))));
    EXPECT_NEAR(mean(uniform).item<double>(), 0.5, 0.006);
    EXPECT_NEAR(var(uniform).item<double>(), 1.0 / 12, 0.002);
    const Tensor normal = astype(random_normal(context, generator, shape, dtype), SJ_FLOAT64);
    EXPECT_NEAR(mean(normal).item<double>(), 0, 0.015);
    EXPECT_NEAR(var(normal).item<double>(), 1, 0.02);
    EXPECT_NEAR(mean(pow(normal, 4)).item<double>(), 3, 0.15);
  }
  const Tensor dice = context.call(sj_random_integers, context.device(), SJ_INT8, shape.data(), 1,
                                   generator, -2, 4);
  EXPECT_THAT(Values(mean(expand_dims(dice, 1) == context.arange(6) - 2, {0})),
              Each(testing::DoubleNear(1.0 / 6, 0.005)));
  const Tensor dropped = dropout(context.ones(SJ_FLOAT32, shape), 0.2, generator);
  EXPECT_THAT(Values(dropped), Each(testing::AnyOf(0, 1.25)));
  EXPECT_NEAR(mean(dropped).item<double>(), 1, 0.007);
}

TEST_F(AdamW, FollowsItsFormula) {
  const Tensor w = require_grad(F64({3}));
  sj::AdamW adamw({w});
  adamw.options.learning_rate = 0.1;
  double p = 3, m = 0, v = 0;
  for (int t = 1; t <= 20; ++t) {
    adamw.step(grad(w * w, {w}));
    m = 0.9 * m + 0.1 * 2 * p;
    v = 0.999 * v + 0.001 * 4 * p * p;
    p -= 0.1 *
         (0.01 * p + m / (1 - std::pow(0.9, t)) / (std::sqrt(v / (1 - std::pow(0.999, t))) + 1e-8));
    ASSERT_NEAR(w.item<double>(), p, 1e-12);
  }
}

TEST_F(AdamW, StepsThirtyTensorsInPlaceInAtMostTwoLaunches) {
  std::vector<Tensor> parameters;
  std::vector<Tensor> gradients;
  for (int64_t i = 0; i < 30; ++i) {
    const Shape shape = i == 7 ? Shape{1} : i % 2 == 0 ? Shape{i + 2} : Shape{3, 100 * i};
    parameters.push_back(require_grad(Random(shape)));
    gradients.push_back(Random(shape));
  }
  sj::AdamW adamw(parameters);
  const sj_stats first = Counting([&] { adamw.step(gradients); });
  EXPECT_LE(first.kernels_launched, 2);
  EXPECT_EQ(first.buffers_allocated, 60);  // The moments.
  adamw.step(gradients);
  adamw.options.learning_rate /= 2;
  const sj_stats later = Counting([&] { adamw.step(gradients); });
  EXPECT_LE(later.kernels_launched, 2);
  EXPECT_EQ(later.buffers_allocated, 0);
  EXPECT_EQ(later.buffers_donated, 90);
  EXPECT_EQ(later.plans_built, 0);
  for (const Tensor& parameter : parameters) EXPECT_NO_THROW(parameter.wait());
}

TEST_F(AdamW, AFailedStepChangesNothing) {
  const Tensor w = require_grad(F32(std::vector(10'000, 1.0F)));
  const Tensor g = F32(std::vector(10'000, 1.0F));
  sj::AdamW adamw({w});
  sj::check(sj_context_set_memory_limit(context.get(), context.wait().stats().bytes_live + 50'000));
  EXPECT_FAILS(adamw.step({g}), SJ_ERROR_MEMORY, "adamw_step: out of memory");
  EXPECT_FAILS(adamw.step({F32({1})}), SJ_ERROR_VALUE, "adamw_step: parameter 0", "[10000]",
               "f32[1]");
  EXPECT_EQ(w.read<float>()[0], 1);
  sj::check(sj_context_set_memory_limit(context.get(), 0));
  adamw.step({g});
  EXPECT_NEAR(w.read<float>()[0], 1 - 1e-5 - 1e-3, 1e-7);
  adamw.options.beta1 = 1;
  EXPECT_FAILS(adamw.step({g}), SJ_ERROR_VALUE, "beta1 is 1");
}

TEST_F(AdamW, ABadLabelLosesNothing) {
  const Tensor w = require_grad(F32({1, 2, 3}, {1, 3}));
  const Tensor twin = require_grad(F32({1, 2, 3}, {1, 3}));
  sj::AdamW adamw({w});
  sj::AdamW undisturbed({twin});
  const auto loss = [&](const Tensor& logits, int64_t label) {
    return sum(cross_entropy(logits, I64({label})));
  };
  for (const int64_t bad : {3, -1, -100}) {
    const Tensor spoiled = loss(w, bad);
    try {
      adamw.step(grad(spoiled, {w}));
    } catch (const sj::Error& error) {  // If the failure is known by then.
      EXPECT_EQ(error.code(), SJ_ERROR_INDEX);
    }
    EXPECT_FAILS(spoiled.wait(), SJ_ERROR_INDEX, "cross_entropy: index " + std::to_string(bad));
    adamw.options.step = undisturbed.options.step;
    adamw.step(grad(loss(w, 0), {w}));
    undisturbed.step(grad(loss(twin, 0), {twin}));
    EXPECT_EQ(Bytes(w), Bytes(twin));
  }
}

TEST_F(AdamW, IsNotBlockedByAHeldTensorThatDoesNotFit) {
  const Tensor w = require_grad(F32({1, 2}));
  const Tensor large = exp(context.arange(1'000'000, SJ_FLOAT32));
  sj::check(sj_context_set_memory_limit(context.get(), 1 << 20));
  sj::AdamW({w}).step(grad(sum(w * w), {w}));
  EXPECT_NEAR(Values(w)[0], 0.999, 1e-4);
}

TEST_F(AdamW, AddsUpStepsThatHalfPrecisionWouldLose) {
  for (const sj_dtype half : {SJ_BFLOAT16, SJ_FLOAT16}) {
    const Tensor wide = F32({1, -3, 0.25});
    const Tensor w = astype(wide, half);
    const Tensor gradient = astype(F32({1, 1, -2}), half);
    sj::AdamW adamw({w, wide});
    adamw.options.learning_rate = 1e-4;
    for (int step = 0; step < 200; ++step) adamw.step({gradient, gradient});
    EXPECT_NEAR(Values(w)[0], 0.98, 0.002);
    EXPECT_EQ(Bytes(w), Bytes(astype(wide, half)));
    const sj_stats later = Counting([&] { adamw.step({gradient, gradient}); });
    EXPECT_EQ(later.buffers_allocated, 0);
    EXPECT_EQ(later.buffers_donated, 7);
  }
}

TEST_F(AdamW, WidensHalfMomentsAndFreesItsMasterCopyWithThem) {
  const Tensor w = context.ones(SJ_FLOAT16, {1000});
  const Tensor gradient = w * 1e-4;  // Its square is 0 in float16.
  gradient.wait();
  const sj::AdamW defaults({w});
  {
    const Tensor mean = zeros_like(w), square = zeros_like(w);
    sj_tensor* const handles[] = {w.get(), gradient.get(), mean.get(), square.get()};
    sj::check(sj_adamw_step(&defaults.options, handles, handles + 1, handles + 2, handles + 3, 1));
    EXPECT_EQ(square.dtype(), SJ_FLOAT32);
    EXPECT_NEAR(Values(square)[0], 1e-11, 1e-13);
    EXPECT_GE(context.wait().stats().bytes_live, 16'000);
  }
  EXPECT_LT(context.wait().stats().bytes_live, 8000);
}

using Sgd = Checked;

TEST_F(Sgd, FollowsItsFormulaOnClippedGradients) {
  const Tensor w = F64({3, 4});
  const Tensor velocity = zeros_like(w);
  const sj_sgd_options options = {
      .struct_size = sizeof options, .learning_rate = 0.5, .momentum = 0.5};
  for (int step = 0; step < 2; ++step) {
    sj_tensor* handles[] = {w.get(), velocity.get(), nullptr, nullptr};
    sj::check(sj_clip_grad_norm(context.scope().get(), handles, 1, 1, &handles[2], &handles[3]));
    const Tensor clipped(context, handles[2]);
    EXPECT_NEAR(Tensor(context, handles[3]).item<double>(), 5 - 0.5 * step, 1e-5);
    sj::check(sj_sgd_step(&options, handles, &handles[2], &handles[1], 1));
  }
  EXPECT_NEAR(Values(w)[0], 3 - 0.6 * (0.5 + 0.75), 1e-5);
}

}  // namespace
}  // namespace stitchjit::test
