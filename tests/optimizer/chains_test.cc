// Matmuls and their neighbours, stitched by bands of rows.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Chains = Fusing;
using Step = std::function<Tensor(Tensor)>;

Tensor Lazily(Tensor x) { return x; }

Tensor Stored(Tensor x) {
  x.wait();
  return x;
}

Tensor Attention(const Tensor& q, const Tensor& k, const Tensor& v, const Step& step) {
  const Tensor scores = step(matmul(q, matrix_transpose(k)) * 0.125);
  return matmul(step(softmax(scores)), v);
}

TEST_F(Chains, AttentionHasNoScoreMatrix) {
  const Shape shape = {16, 1024, 16};
  const Tensor q = Random(shape);
  const Tensor y = Attention(q, Random(shape), Random(shape), Lazily);
  EXPECT_THAT(sj::explain({y}), HasSubstr("launch a chain"));
  EXPECT_EQ(Launches({y}), 1);
  const int64_t score_bytes = int64_t{16} * 1024 * 1024 * 4;
  EXPECT_LT(context.wait().stats().bytes_peak, score_bytes / 4);
}

TEST_F(Chains, SeeThroughAGuardForFullyMaskedRows) {
  const Shape shape = {4, 300, 16};
  const Tensor mask = Stored(where(Random({300, 1}) > 0.9, -kInf, Random({300, 300})));
  const Tensor y = [&] {
    const Tensor weights = softmax(matmul(Random(shape), matrix_transpose(Random(shape))) + mask);
    return matmul(where(isnan(weights), 0, weights), Random(shape));
  }();
  EXPECT_EQ(Launches({y}), 1);
  EXPECT_THAT(Values(y), testing::Each(testing::AllOf(testing::Gt(-1), testing::Lt(1))));
}

TEST_F(Chains, GiveTheBitsOfSeparateLaunchesOnAnyThreads) {
  for (const int threads : {1, 2, 7}) {
    context = NewContext(threads);
    for (const auto& [heads, queries, keys] :
         {std::tuple{1, 1001, 333}, {3, 301, 517}, {9, 97, 401}, {150, 5, 700}, {2, 30, 30}}) {
      const Tensor q = Random({heads, queries, 24});
      const Tensor k = Random({heads, keys, 24});
      const Tensor v = Random({heads, keys, 19});
      const Tensor chained = Attention(q, k, v, Lazily);
      EXPECT_TRUE(Bytes(chained) == Bytes(Attention(q, k, v, Stored))) << heads << " heads";
    }
  }
}

TEST_F(Chains, StoreWholeWhatOthersRead) {
  const Tensor x = Random({2000, 40});
  const Tensor up = Random({40, 300});
  const Tensor down = Random({300, 40});
  const auto layer = [&](const Step& step) -> std::vector<Tensor> {
    const Tensor hidden = step(tanh(matmul(x, up)));
    const Tensor y = step(matmul(hidden, down) + x);
    return {softmax(y), sum(hidden, {0}), flip(y, {0}) * 2};
  };
  const std::vector<Tensor> lazy = layer(Lazily);
  evaluate(lazy);
  const std::vector<Tensor> stored = layer(Stored);
  for (size_t i = 0; i < lazy.size(); ++i) EXPECT_TRUE(Bytes(lazy[i]) == Bytes(stored[i])) << i;
}

}  // namespace
}  // namespace stitchjit::test
