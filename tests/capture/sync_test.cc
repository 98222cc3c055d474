// What a sync computes and stores, when it hits the cache, and how it fails.
#include <future>

#include "capture/sync/cuts.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Signature = Checked;
using Sync = Checked;
using LateErrors = Checked;
using Growth = Fusing;

TEST_F(Signature, HoldsTheWiring) {
  const Tensor a = F32({2}), b = F32({3}), c = F32({5});
  EXPECT_EQ((a * b + c).item<float>(), 11);
  EXPECT_EQ((a * c + b).item<float>(), 13);
  EXPECT_EQ((a * b + a).item<float>(), 8);
  EXPECT_EQ((a * b + b).item<float>(), 9);
}

TEST_F(Signature, AssumesNothingFromEqualSizes) {
  const auto run = [&](int64_t rows, int64_t columns) {
    return Values(
        sum(matrix_transpose(reshape(context.arange(rows * columns), {rows, columns})), {1}));
  };
  EXPECT_THAT(run(4, 4), ElementsAre(24, 28, 32, 36));
  EXPECT_EQ(Counting([&] { EXPECT_THAT(run(2, 3), ElementsAre(3, 5, 7)); }).plans_built, 0);
}

TEST_F(Signature, GuardsARegroupingThatHappensToMatch) {
  const auto run = [&](const Shape& to) {
    return Values(
        sum(reshape(reshape(I64({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {2, 6}) + 0, {12}) + 0, to),
            {1}));
  };
  EXPECT_THAT(run({2, 6}), ElementsAre(15, 51));
  EXPECT_THAT(run({3, 4}), ElementsAre(6, 22, 38));
}

TEST_F(Signature, LeavesOutScalarsAndOffsets) {
  const Tensor x = F32({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  const sj_stats stats = Counting([&] {
    for (int i = 0; i < 8; ++i) EXPECT_EQ((slice(x, 0, i, 10) * i).read<float>()[0], i * i);
  });
  EXPECT_EQ(stats.plans_built, 1);
  EXPECT_EQ(stats.kernels_compiled, 1);
  EXPECT_EQ(stats.compile_waits, 1);
}

TEST_F(Sync, StoresHeldTensorsButNotTemporaries) {
  const Tensor held = exp(Random({9}));
  const Tensor temporary = Temporary(exp(held));
  const Tensor unrelated = held + 1;
  EXPECT_EQ(Launches({temporary * 2}), 1);
  EXPECT_TRUE(held.is_ready());
  EXPECT_FALSE(temporary.is_ready());
  EXPECT_FALSE(unrelated.is_ready());
}

TEST_F(Sync, ThePartsOfAnExpressionAreNotHeld) {
  const Tensor x = Random({9});
  EXPECT_EQ(Counting([&] { sum(where(x > 0, -tanh(x * 5), 1) + x).wait(); }).buffers_allocated, 1);
}

TEST_F(Sync, ComputesWhatAnEarlierSyncLeftPending) {
  Tensor running_mean = F32({0});
  const sj_stats stats = Counting([&] {
    for (int step = 0; step < 200; ++step) {
      const Tensor x = F32({1, 3});
      running_mean.assign(running_mean * 0.5 + mean(x) * 0.5);
      EXPECT_EQ(sum(x * x).item<float>(), 10);
    }
  });
  EXPECT_LE(stats.plans_built, 3);
  EXPECT_LE(stats.bytes_live, 1024);
  EXPECT_EQ(running_mean.item<float>(), 2);
}

TEST_F(Sync, AFusedValueThatIsUsedLaterIsRematerializedOnceAndThenStored) {
  const Tensor w = Random({8, 8});
  const auto matmuls = [&] {
    return Counting([&] {
             const Tensor product = Temporary(matmul(Random({4, 8}), w));
             exp(product).wait();
             sin(product).wait();
             cos(matrix_transpose(product)).wait();
           })
        .matmuls_run;
  };
  EXPECT_EQ(matmuls(), 2);
  EXPECT_EQ(matmuls(), 1);
  EXPECT_EQ(matmuls(), 1);
}

TEST_F(Sync, AChainOfTemporariesDoesNotGrow) {
  Tensor x = Temporary(F32({1, 1}));
  const sj_stats stats = Counting([&] {
    for (int step = 1; step <= 200; ++step) {
      x = Temporary(x + 1);
      const Tensor total = sum(x);
      EXPECT_EQ(total.item<float>(), 2 * (step + 1));
    }
  });
  EXPECT_LE(stats.plans_built, 6);
}

TEST_F(Sync, StoresCostlyValuesThatPendingWorkNeeds) {
  const auto [first, second] = [&] {
    const Tensor product = matmul(Random({4, 8}), Random({8, 8}));
    return std::pair(Temporary(product + 1), Temporary(product * 2));
  }();
  EXPECT_EQ(Counting([&] {
              first.wait();
              second.wait();
            }).matmuls_run,
            1);
}

TEST_F(Sync, DoesNotRepeatAMatmulThatIsBehindABroadcast) {
  const Tensor x = Random({4, 4});
  const Tensor centered = Temporary(x - sum(matmul(x, x), {-1}, true));
  const Tensor first = Temporary(exp(centered));
  const Tensor second = Temporary(centered * 2);
  const sj_stats stats = Counting([&] {
    first.wait();
    second.wait();
  });
  EXPECT_EQ(stats.matmuls_run, 1);
}

TEST_F(Sync, StoresACheaperValueThatPendingWorkNeedsOnlyIfItFeedsAMatmul) {
  const Tensor x = Random({4, 4});
  for (const bool multiplied : {false, true}) {
    const Tensor cheap = Temporary((x - x * x) * x);
    const Tensor later = Temporary(cheap + 1);
    (multiplied ? matmul(matrix_transpose(cheap), x) : cheap + x).wait();
    EXPECT_EQ(cheap.is_ready(), multiplied);
  }
}

TEST_F(Sync, ReadingAViewOfAComputedTensorCompilesNothing) {
  const Tensor x = I64({0, 1, 2, 3, 4, 5}, {2, 3});
  const sj_stats stats = Counting([&] {
    const Tensor view = slice(reshape(flip(matrix_transpose(x), {0}), {-1}), 0, 1, 6, 2);
    EXPECT_TRUE(view.is_ready());
    EXPECT_THAT(broadcast_to(view, {2, 3}).read<int64_t>(), ElementsAre(5, 4, 3, 5, 4, 3));
  });
  EXPECT_EQ(stats.plans_built, 0);
}

TEST_F(Sync, CallsBackWithTheResultOrItsError) {
  using Outcome = std::promise<int32_t>;
  const auto outcome = [](const Tensor& x) {
    Outcome promise;
    const auto callback = [](void* user, sj_error* error) {
      Outcome(std::move(*static_cast<Outcome*>(user))).set_value(sj_error_code(error));
      sj_error_release(error);
    };
    auto future = promise.get_future();
    sj::check(sj_tensor_when_ready(x.get(), callback, &promise));
    const int32_t code = future.get();
    EXPECT_TRUE(x.is_ready());
    return code;
  };
  EXPECT_EQ(outcome(F32({1}) + 1), SJ_OK);
  EXPECT_EQ(outcome(F32({1})), SJ_OK);
  EXPECT_EQ(outcome(take(F32({1}), I64({1}), 0)), SJ_ERROR_INDEX);
}

TEST_F(LateErrors, ABadIndexSpoilsOnlyWhatDependsOnIt) {
  const Tensor x = F32({1, 2});
  const Tensor bad = take(x, I64({2}), 0) + 1;
  const Tensor good = take(x, I64({-2}), 0) + 1;
  sj::evaluate({bad, good});
  EXPECT_EQ(good.item<float>(), 2);
  EXPECT_FAILS(bad.wait(), SJ_ERROR_INDEX, "take: index 2 is out of range for an axis of size 2");
  EXPECT_FAILS(sum(bad * x).wait(), SJ_ERROR_INDEX, "take: index 2");
  EXPECT_FAILS(sj::check(sj_tensor_error(bad.get())), SJ_ERROR_INDEX, "take: index 2");
  Tensor target = F32({7});
  EXPECT_FAILS(target.assign(bad), SJ_ERROR_INDEX, "take: index 2");
  EXPECT_EQ(target.item<float>(), 7);
}

TEST_F(LateErrors, EveryKindOfIndexIsChecked) {
  const Tensor x = F32({1, 2, 3});
  for (const int64_t index : {int64_t{3}, int64_t{-4}, INT64_MAX, INT64_MIN}) {
    const Tensor indices = I64({0, 0, 0, 0, 0, 0, 0, 0, 0, index});
    EXPECT_FAILS(take(x, indices, 0).wait(), SJ_ERROR_INDEX, std::to_string(index));
    EXPECT_FAILS(put(x, indices, context.scalar(0), 0).wait(), SJ_ERROR_INDEX, "put: index");
    EXPECT_FAILS(take(context.ones(SJ_FLOAT32, {3}), indices, 0).wait(), SJ_ERROR_INDEX, "take");
  }
  EXPECT_FAILS(take(x, context.tensor<uint64_t>({UINT64_MAX}), 0).wait(), SJ_ERROR_INDEX, "take");
  // The lanes past the end of a row hold no index at all.
  EXPECT_THAT(Values(take(x, I64({100, 101, 102}) - 100, 0)), ElementsAre(1, 2, 3));
}

TEST_F(Growth, ALongChainIsCutAtTheSamePlaceEachTimeRound) {
  Tensor x = F64({0, 1});
  const sj_stats stats = Counting([&] {
    for (int i = 0; i < 100'000; ++i) x = -(-1 - abs(x));
    EXPECT_THAT(Values(x), ElementsAre(100'000, 100'001));
  });
  EXPECT_GE(stats.trace_cuts, 300'000 / (2 * capture::kCutNodes));
  EXPECT_LE(stats.plans_built, 3);
}

TEST_F(Growth, ALongTapeIsWalkedAndDroppedWithoutRecursion) {
  const Tensor leaf = require_grad(F64({1}));
  const auto chain = [&] {
    Tensor x = leaf;
    for (int i = 0; i < 300'000; ++i) x = -x;
    return x;
  };
  chain();
  EXPECT_EQ(grad(chain(), {leaf})[0].item<double>(), 1);
}

TEST_F(Growth, ATraceThatPinsMuchMemoryIsCut) {
  sj::check(sj_context_set_memory_limit(context.get(), 16 << 20));
  Tensor total = context.zeros(SJ_FLOAT32, {1 << 16});
  const std::vector<float> batch(1 << 16, 1);
  for (int i = 0; i < 500; ++i) total = total + context.tensor(batch) * 2;
  EXPECT_EQ(total.read<float>()[0], 1000);
  EXPECT_GT(context.wait().stats().trace_cuts, 10);
}

TEST_F(Growth, ATraceIsNotCutWhereThatWouldStoreFarMoreThanItFrees) {
  sj::check(sj_context_set_memory_limit(context.get(), 64 << 10));
  const auto distances = [&] {
    const Tensor centres = context.tensor(std::vector<float>(20, 3));
    Tensor offsets = expand_dims(context.tensor(std::vector<float>(5000, 1)), 1) - centres;
    offsets = square(offsets);  // The trace alone now has the points.
    return sum(offsets, {0});
  };
  EXPECT_THAT(Values(distances()), testing::Each(20'000));
}

TEST_F(Growth, ALongTraceIsCutAtASmallResult) {
  sj::check(sj_context_set_memory_limit(context.get(), 32 << 10));
  const Tensor column = context.tensor(SJ_FLOAT32, {100, 1}, std::vector<float>(100, 1).data());
  const Tensor row = context.tensor(std::vector<float>(100, 1));
  Tensor x = F32({0});
  while (context.stats().trace_cuts == 0) {
    Tensor outer = column * x - row;
    for (int i = 0; i < 40; ++i) outer = -outer;
    x = max(max(outer, {1}));
  }
  EXPECT_LT(x.item<float>(), -150);
}

TEST_F(Growth, AHeldOuterProductDoesNotStopCuts) {
  sj::check(sj_context_set_memory_limit(context.get(), 1 << 20));
  const Tensor outer = expand_dims(context.tensor(std::vector<float>(5000, 1)), 1) *
                       context.tensor(std::vector<float>(200, 1));
  Tensor total = F32({0});
  for (int i = 0; i < 60; ++i)
    total = total + max(sum(outer, {1}) * context.tensor(std::vector<float>(5000, 1)));
  EXPECT_EQ(total.item<float>(), 60 * 200);
}

TEST_F(Growth, TheTurnsOfALoopThatNeverSyncsShareTheirTemporaries) {
  constexpr int64_t kTemporaryBytes = 1024 * 1024 * 4;
  const sj::Context unchecked({.cache_dir = "off"});
  Tensor total = unchecked.scalar(0.0);
  for (int turn = 1; turn <= 20; ++turn) {
    const Tensor x = unchecked.tensor(std::vector<float>(1024, static_cast<float>(turn)));
    total = total + max(cumulative_sum(expand_dims(x, 1) + x, 0));
  }
  EXPECT_EQ(total.item<float>(), 2048 * 210);
  EXPECT_LT(unchecked.wait().stats().bytes_peak, 6 * kTemporaryBytes);
}

TEST_F(Growth, ThePlanCacheForgetsOldTraces) {
  const Tensor x = F32({1, 2});
  const auto run = [&](int number) {  // Distinct traces of one kernel.
    Shape shape(12, 1);
    Tensor y = x;
    for (const int digit : {number % 12, number / 12 % 12, number / 144}) {
      shape[digit] = 2;
      y = reshape(reshape(y, shape), {2});
      shape[digit] = 1;
    }
    return Counting([&] { (y + 1).wait(); }).plans_built;
  };
  for (int number = 0; number < 1200; ++number) ASSERT_EQ(run(number), 1);
  EXPECT_EQ(run(1199), 0);
  EXPECT_EQ(run(0), 1);
}

}  // namespace
}  // namespace stitchjit::test
