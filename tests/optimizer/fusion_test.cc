// Counts the kernels of formulas written from primitives. The check mode compares their values.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Fusion = Checked;

bool MasksLoads(const sj::Context& context) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return true;
#endif
  return context.device() != context.device("cpu");
}

Tensor RowSum(const Tensor& x) { return sum(x, {-1}, true); }
Tensor RowMean(const Tensor& x) { return RowSum(x) / x.size(-1); }

Tensor Softmax(const Tensor& x) {
  const Tensor e = exp(x - max(x, {-1}, true));
  return e / RowSum(e);
}

Tensor LayerNorm(const Tensor& x, const Tensor& gamma, const Tensor& beta) {
  const Tensor centered = x - RowMean(x);
  return centered / sqrt(RowMean(centered * centered) + 1e-5) * gamma + beta;
}

TEST_F(Fusion, ElementwiseChain) {
  EXPECT_EQ(Launches({tanh(Random({5, 9}) * 5) + Random({9}) - Random({5, 1})}), 1);
}

TEST_F(Fusion, Softmax) {
  const Tensor plain = Softmax(Random({70, 33}));
  EXPECT_EQ(Launches({plain}), 1);
  const Tensor masked = Softmax(where(Random({9, 9}) > -0.8, Random({2, 3, 9, 9}) * 0.125, -1e9));
  EXPECT_EQ(Launches({masked}), 1);
}

TEST_F(Fusion, LayerNorm) {
  const Tensor y = LayerNorm(Random({4, 20, 33}) + Random({4, 20, 33}) + Random({33}), Random({33}),
                             Random({33}));
  EXPECT_EQ(Launches({y}), 1);
}

TEST_F(Fusion, LayerNormByMomentsOverTwoAxes) {
  const Tensor y = [&] {
    const Tensor x = Random({7, 5, 6});
    const Tensor m = mean(x, {1, 2}, true);
    return (x - m) * rsqrt(mean(pow(x, 2), {1, 2}, true) - m * m + 1e-5) * Random({5, 6});
  }();
  EXPECT_EQ(Launches({y}), 1);
}

TEST_F(Fusion, RmsNormWithAGate) {
  const Tensor x = Random({70, 33});
  const Tensor gate = Random({70, 33});
  const Tensor y = x * rsqrt(RowMean(x * x) + 1e-6) * Random({33}) * gate / (1 + exp(-gate));
  EXPECT_EQ(Launches({y}), 1);
}

TEST_F(Fusion, CrossEntropy) {
  const Tensor logits = Random({70, 33});
  const Tensor labels = Random({70, 1}, SJ_INT32, 0, 33);
  const auto log_softmax = [&] {
    const Tensor shifted = logits - max(logits, {-1}, true);
    return shifted - log(RowSum(exp(shifted)));
  };
  const Tensor picked = -take_along_axis(log_softmax(), labels, -1);
  EXPECT_EQ(Launches({picked}), 1);
  const Tensor one_hot = -sum(where(labels == context.arange(33), log_softmax(), 0), {-1});
  EXPECT_EQ(Launches({one_hot}), 1);
  const Tensor of_softmax = -log(take_along_axis(Softmax(logits), labels, -1));
  EXPECT_EQ(Launches({of_softmax}), 1);
  const Tensor built_in = cross_entropy(logits, squeeze(labels, {1}));
  EXPECT_EQ(Launches({built_in}), 1);
}

TEST_F(Fusion, LayerNormBackwardIsOneKernelAndACombine) {
  const Tensor x = Random({3, 70, 33});
  const Tensor dy = Random({3, 70, 33});
  const Tensor gamma = Random({33});
  const auto by_hand = [&]() -> std::vector<Tensor> {
    const Tensor rstd = Random({3, 70, 1});
    const Tensor unit = (x - Random({3, 70, 1})) * rstd;
    const Tensor g = dy * gamma;
    return {(g - RowMean(g) - unit * RowMean(g * unit)) * rstd, sum(dy * unit, {0, 1}),
            sum(dy, {0, 1})};
  }();
  EXPECT_EQ(Launches(by_hand), 2);

  const std::vector<Tensor> inputs = {require_grad(x), require_grad(gamma),
                                      require_grad(Random({33}))};
  const std::vector<Tensor> by_tape =
      grad(sum(LayerNorm(inputs[0], inputs[1], inputs[2]) * dy), inputs);
  EXPECT_EQ(Launches(by_tape), 2);
}

TEST_F(Fusion, MatmulWithBiasAndGelu) {
  const Tensor y = [&] {
    const Tensor h = matmul(Random({3, 20, 40}), Random({40, 33})) + Random({33});
    return h * 0.5 * (1 + erf(h / std::sqrt(2)));
  }();
  EXPECT_EQ(Launches({y}), 1);
}

TEST_F(Fusion, AMatmulChecksNoIndexPastItsLastRow) {
  const Tensor x = Random({25, 70});
  const Tensor weight = Random({70, 70});
  const auto rows = [&] { return Temporary(take(x, Temporary(context.arange(25)), 0)); };
  EXPECT_EQ(Bytes(Temporary(matmul(rows(), weight)) + rows()), Bytes(matmul(x, weight) + x));
}

TEST_F(Fusion, LabelOfAScaledAndSmoothedSoftmax) {
  const Tensor labels = Random({70, 1}, SJ_INT32, 0, 33);
  const Tensor weights = Random({33}, SJ_FLOAT32, 1, 2);
  const Tensor loss =
      take_along_axis(-log(Softmax(Random({70, 33}) / 0.7) * 0.9 + 0.1 / 33) * weights, labels, -1);
  EXPECT_EQ(Launches({loss}), 1);
}

// These sizes are enough for loop interchange, which only a CPU does.
TEST_F(Fusion, PixelsToPlanes) {
  const Tensor pixels = Random({2, 70, 61, 3});
  const Tensor planes = exp(permute_dims(pixels, {0, 3, 1, 2}));
  EXPECT_EQ(Launches({planes, planes * Random({2, 3, 70, 61})}), 1);
  const Tensor normalized = permute_dims(pixels / RowSum(exp(pixels)), {0, 3, 1, 2}) + 1;
  EXPECT_EQ(Launches({normalized}), context.device() == context.device("cpu") ? 1 : 2);
}

TEST_F(Fusion, MatmulThroughReshapesCastsAndTransposes) {
  const Tensor x = Random({3, 20, 40}, SJ_FLOAT16);
  const Tensor w = Random({33, 40}, SJ_FLOAT16);
  const Tensor b = Random({33}, SJ_FLOAT16);
  const Tensor y =
      relu(reshape(matmul(reshape(x, {60, 40}), matrix_transpose(w)), {3, 20, 33}) + b);
  EXPECT_EQ(Launches({y}), 1);
}

TEST_F(Fusion, ArgmaxAndGathers) {
  const Tensor best = argmax(Random({70, 33}), -1);
  EXPECT_EQ(Launches({best}), 1);
  const Tensor embedded =
      LayerNorm(take(Random({70, 33}), best, 0) + Random({70, 33}), Random({33}), Random({33}));
  EXPECT_EQ(Launches({embedded}), 1);
}

TEST_F(Fusion, ConcatsInsideAReduction) {
  const Tensor x = Random({7, 40});
  const Tensor y = [&] {
    const Tensor turned = concat({-slice(x, 1, 21, 40), slice(x, 1, 0, 21)}, 1);
    return Softmax(x * Random({40}) + turned * Random({40}));
  }();
  const Tensor z = tanh(concat({x, Random({1, 40}), x * 2}) + 1);
  if (!MasksLoads(context)) GTEST_SKIP() << "the processor has no masked load";
  EXPECT_EQ(Launches({y, z}), 2);
}

TEST_F(Fusion, ALongChainBecomesSeveralBoundedKernels) {
  Tensor x = Random({20});
  for (int i = 0; i < 3000; ++i) x = x * 0.5 + 1;
  const sj_stats stats = Counting([&] { x.wait(); });
  EXPECT_GE(stats.kernels_launched, 10);
  EXPECT_LT(stats.kernels_launched, 100);
  EXPECT_LE(stats.kernels_compiled, 4);
}

TEST_F(Fusion, ExplainSaysWhatRunsAndWhyFusionStopped) {
  (Random({2}) + 1).wait();
  (Random({2}) - 1).wait();
  const Tensor y = sum(matmul(Random({4, 5}), Random({5, 6})), {0});
  const std::string text = sj::explain({y});
  EXPECT_THAT(text, HasSubstr("launch kernel 1"));
  EXPECT_THAT(text, HasSubstr("for column <"));
  EXPECT_THAT(text, HasSubstr("(matmul) into %3 (sum): a matmul takes only elementwise consumers"));
  EXPECT_THAT(text, HasSubstr("at %2 it has `subtract f32[s2] %0 %1`, stored, where the nearest "
                              "cached trace has `add"));
  EXPECT_FALSE(y.is_ready());
}

TEST_F(Fusion, StackingScalarsSharesKernels) {
  std::vector<Tensor> scalars;
  scalars.reserve(300);
  for (int i = 0; i < 300; ++i) scalars.push_back(F32({static_cast<float>(i)}, {}));
  EXPECT_LE(Counting([&] { EXPECT_EQ(Values(sj::stack(scalars))[299], 299); }).kernels_compiled, 4);
}

}  // namespace
}  // namespace stitchjit::test
