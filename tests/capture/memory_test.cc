// Writes in place, foreign memory, and running out.
#include <future>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Mutation = Checked;
using Limit = Unchecked;

TEST_F(Mutation, HostMemoryIsCopiedAtAnySize) {
  for (const size_t size : {1, 1000, 1'000'000}) {
    std::vector<float> host(size, 1);
    const Tensor y = context.tensor(host) + 1;
    host.assign(size, 9);
    EXPECT_EQ(y.read<float>(), std::vector<float>(size, 2));
  }
}

TEST_F(Mutation, AnOverlappingWriteReadsTheOldValues) {
  Tensor x = I64({1, 2, 3, 4});
  x.assign(slice_update(x, slice(x, 0, 0, -1), 0, 1, 4));
  EXPECT_THAT(x.read<int64_t>(), ElementsAre(1, 1, 2, 3));
  Tensor wide = I64(context.arange(100).read<int64_t>());
  wide += flip(wide, {0});
  EXPECT_THAT(wide.read<int64_t>(), testing::Each(99));
}

TEST_F(Mutation, RecordedOpsAndViewsKeepTheOldValue) {
  Tensor x = context.tensor(SJ_FLOAT32, {2}, std::vector<float>{1, 2}.data());
  const Tensor pending = Temporary(x * 10);
  const Tensor view = flip(x, {0});
  x += 5;
  EXPECT_EQ(Counting([&] { x.wait(); }).buffers_donated, 0);
  EXPECT_THAT(Values(pending), ElementsAre(10, 20));
  EXPECT_THAT(Values(view), ElementsAre(2, 1));
  EXPECT_THAT(Values(x), ElementsAre(6, 7));
}

TEST_F(Mutation, AnUpdateTakesTheOldBuffer) {
  Tensor x = F32({1, 2});
  x *= 3;
  const sj_stats stats = Counting([&] { EXPECT_THAT(x.read<float>(), ElementsAre(3, 6)); });
  EXPECT_EQ(stats.buffers_donated, 1);
  EXPECT_EQ(stats.buffers_allocated, 0);
}

TEST_F(Mutation, AppendingToACacheCopiesNothing) {
  Tensor cache = Random({2, 500, 8});
  const int64_t before = context.wait().stats().bytes_live;
  const sj_stats stats = Counting([&] {
    for (int64_t t = 0; t < 40; t += 2) {
      cache.assign(slice_update(cache, context.scalar(t), 1, t, t + 1));
      cache.assign(slice_update(cache, slice(cache, 1, t, t + 1) + 1, 1, t + 1, t + 2));
      cache.wait();
    }
  });
  EXPECT_EQ(stats.buffers_allocated, 0);
  EXPECT_EQ(stats.plans_built, 1);
  EXPECT_LT(stats.bytes_peak, before + 4096);
  EXPECT_EQ(cache.read<float>()[(500 + 39) * 8], 39);
}

TEST_F(Mutation, BorrowedMemoryIsReadInPlaceNeverWrittenAndGivenBack) {
  const std::vector<float> host = {0, 1, 2, 3, 4, 5};
  std::promise<void> released;
  const auto deleter = [](void* promise) {
    std::promise(std::move(*static_cast<std::promise<void>*>(promise))).set_value();
  };
  auto done = released.get_future();
  Tensor x = context.call(sj_tensor_borrow, context.device(), SJ_FLOAT32, Shape{6}.data(), nullptr,
                          1, host.data(), +deleter, &released);
  EXPECT_EQ(context.wait().stats().bytes_live, 0);
  x += 1;
  EXPECT_THAT(Values(x), ElementsAre(1, 2, 3, 4, 5, 6));
  done.wait();
  EXPECT_THAT(host, ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(Mutation, NothingIsKeptFromBorrowedMemory) {
  std::vector<float> weights = {1, 2, 3, 4};
  const Tensor w = context.call(sj_tensor_borrow, context.device(), SJ_FLOAT32, Shape{2, 2}.data(),
                                Shape{1, -2}.data(), 2, &weights[2], nullptr, nullptr);
  EXPECT_THAT(Values(matmul(F32({1, 10}), w)), ElementsAre(43, 21));
  weights[0] = 5;
  EXPECT_THAT(Values(matmul(F32({1, 10}), w)), ElementsAre(43, 25));
}

TEST_F(Mutation, ResultsGoIntoTheCallersStridedBuffer) {
  std::vector<float> out(8, -1);
  sj::check(sj_tensor_read_strided((F32({1, 2, 3, 4}, {2, 2}) * 2).get(), &out[4],
                                   Shape{1, -4}.data(), 2));
  EXPECT_THAT(out, ElementsAre(4, 8, -1, -1, 2, 6, -1, -1));
}

TEST_F(Limit, RunningOutFailsOneSyncWhichCanBeTriedAgain) {
  Tensor x = F32(std::vector(1000, 1.0F));
  const Tensor large = Temporary(expand_dims(x, 1) + x);
  x += 1;
  sj::check(sj_context_set_memory_limit(context.get(), 1 << 20));
  EXPECT_FAILS(sj::evaluate({x, large}), SJ_ERROR_MEMORY,
               "out of memory on cpu: 4000000 more bytes", "limit of 1048576");
  EXPECT_EQ(sum(sum(large, {1})).item<float>(), 2e6);  // Which needs no room for it.
  sj::check(sj_context_set_memory_limit(context.get(), 0));
  EXPECT_EQ(large.read<float>().back(), 2);
  EXPECT_EQ(x.read<float>().back(), 2);
}

TEST_F(Limit, AHeldTensorTooLargeToStoreBlocksNothingElse) {
  const Tensor huge = context.arange(int64_t{1} << 50) * 2;
  for (int i = 0; i < 3; ++i) EXPECT_EQ((F32({1}) + i).item<float>(), 1 + i);
  EXPECT_FAILS(huge.wait(), SJ_ERROR_MEMORY, "out of memory");
  EXPECT_THAT(slice(huge, 0, -2, INT64_MAX).read<int64_t>(),
              ElementsAre((int64_t{1} << 51) - 4, (int64_t{1} << 51) - 2));
}

TEST_F(Limit, EverythingComesBack) {
  {
    const Tensor w = require_grad(Random({50, 50}));
    grad(sum(softmax(matmul(w, w))), {w})[0].wait();
    EXPECT_GT(context.wait().stats().bytes_live, 0);
  }
  EXPECT_EQ(context.wait().stats().bytes_live, 0);
  EXPECT_GT(context.wait().stats().bytes_peak, 2 * 50 * 50 * 4);
}

using ViewChains = Fusing;

TEST_F(ViewChains, DoNotGrowInALoop) {
  Tensor x = context.arange(4000) + 0;
  x.wait();
  const auto steps = [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      ASSERT_EQ(sum(slice(x, 0, 0, 4)).item<int64_t>(), 16 * i + 6);
      x.assign(slice(x, 0, 4, INT64_MAX));
    }
  };
  steps(0, 50);
  const sj_stats later = Counting([&] { steps(50, 900); });
  EXPECT_EQ(later.plans_built, 0);
  EXPECT_EQ(later.kernels_launched, 850);
}

TEST_F(ViewChains, OfAnyLengthKeepTheirValues) {
  Tensor x = I64({0, 1, 2, 3, 4, 5}, {2, 3});
  for (int i = 0; i < 50'000; ++i) x = matrix_transpose(x);
  EXPECT_THAT(Values(x + 0), ElementsAre(0, 1, 2, 3, 4, 5));
  // Each round is a permutation of order 4 that strides cannot express.
  for (int i = 0; i < 400; ++i) x = reshape(matrix_transpose(x), {2, 3});
  EXPECT_THAT(Values(x), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(ViewChains, ThatRegroupAxesAreOptimizedQuickly) {
  const Shape shapes[] = {{2, 3, 4, 15}, {5, 6, 2, 6}, {3, 10, 4, 3}};
  Tensor fused = context.arange(360);
  Tensor stepwise = context.arange(360);
  for (int round = 0; round < 30; ++round) {
    for (Tensor* x : {&fused, &stepwise})
      *x = permute_dims(reshape(*x, shapes[round % 3]), {2, 0, 3, 1}) + 1;
    stepwise.wait();
  }
  EXPECT_EQ(Values(fused), Values(stepwise));
}

}  // namespace
}  // namespace stitchjit::test
