// Custom ops and gradients through the C interface.
#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using sj::CustomOp;
constexpr CustomOp::ByRule kByRule;

float* Floats(sj_argument argument) { return static_cast<float*>(argument.array->data); }

int64_t Count(sj_argument argument) {
  const sj_array& array = *argument.array;
  return std::accumulate(array.shape, array.shape + array.rank, int64_t{1}, std::multiplies());
}

void LikeTheInput(const sj_call* call) {
  const sj_array& x = *call->arguments[0].array;
  sj_array& y = *call->arguments[1].array;
  y.rank = x.rank;
  std::copy_n(x.shape, x.rank, y.shape);
}

constexpr sj_parameter kScaling[] = {{"x", SJ_PARAMETER_INPUT, SJ_FLOAT32, SJ_ANY_RANK, 1},
                                     {"y", SJ_PARAMETER_OUTPUT, SJ_FLOAT32, SJ_ANY_RANK, 1},
                                     {"factor", SJ_PARAMETER_REAL}};

// It adds to its output, which starts zeroed, and counts its runs in its user data.
void Scale(const sj_call* call) {
  const sj_argument* const a = call->arguments;
  ++*static_cast<std::atomic<int>*>(call->user);
  if (a[2].real < 0) return call->fail(call, SJ_ERROR_INDEX, "the factor is negative");
  for (int64_t i = 0; i < Count(a[0]); ++i) Floats(a[1])[i] += Floats(a[0])[i] * a[2].real;
}

class CustomOps : public Checked {
 protected:
  sj_op_definition Scaling() {
    return {.name = "scale",
            .parameters = kScaling,
            .parameter_count = 3,
            .shape_rule = LikeTheInput,
            .cpu = Scale,
            .user = &runs};
  }

  Tensor Scaled(Tensor x, double factor) {
    return Temporary(scale.call(context, {Temporary(std::move(x)), kByRule, factor})[0]);
  }

  std::atomic<int> runs = 0;
  CustomOp scale{Scaling()};
};

TEST_F(CustomOps, RunLateWithFusionOnBothSides) {
  const Tensor x = F32({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor y = Scaled(permute_dims(x + 1, {1, 0}) * 2, 10) / 4 - 1;
  EXPECT_EQ(runs, 0);
  EXPECT_THAT(sj::explain({y}), HasSubstr("a custom op computes"));
  EXPECT_EQ(Launches({y}), 3);
  EXPECT_THAT(Values(y), ElementsAre(9, 24, 14, 29, 19, 34));
  EXPECT_EQ(runs, 1);
}

TEST_F(CustomOps, ShareAPlanAcrossSizesAndScalars) {
  const auto plans = [&](int64_t size) {
    const Tensor x = F32(std::vector<float>(size, 1));
    return Counting([&] { EXPECT_EQ(sum(Scaled(x * 2, size)).item<float>(), 2 * size * size); })
        .plans_built;
  };
  EXPECT_EQ(plans(20), 1);
  EXPECT_EQ(plans(21), 0);
}

TEST_F(CustomOps, ASlowKernelOnSmallArraysDoesNotHoldUpTheCaller) {
  static std::thread::id runner;
  sj_op_definition definition = Scaling();
  definition.cpu = [](const sj_call*) {
    runner = std::this_thread::get_id();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  const CustomOp slow(definition);
  for (int i = 0; i < 12; ++i) {
    slow.call(context, {F32({1}), kByRule, 1.0})[0].wait();
    EXPECT_NE(runner, std::this_thread::get_id());
  }
}

TEST_F(CustomOps, TakeAnyOperand) {
  const Tensor x = F32({1, 2, 3, 4});
  EXPECT_THAT(Values(Scaled(reshape(x, {2, 2}), 2)), ElementsAre(2, 4, 6, 8));
  EXPECT_THAT(Values(Scaled(broadcast_to(sum(x), {2}), 2)), ElementsAre(20, 20));
  EXPECT_THAT(Values(Scaled(context.ones(SJ_FLOAT32, {2}), 2)), ElementsAre(2, 2));
  EXPECT_THAT(Values(Scaled(context.scalar(1.5), 2)), ElementsAre(3));
  EXPECT_THAT(Values(Scaled(Scaled(x, 2), 3) + Scaled(x, 2)), ElementsAre(8, 16, 24, 32));
  EXPECT_EQ(Scaled(context.ones(SJ_FLOAT32, {0, 2}), 2).shape(), (Shape{0, 2}));
  EXPECT_THAT(Values(x), ElementsAre(1, 2, 3, 4));
}

TEST_F(CustomOps, AFailureSpoilsOnlyItsDependantsWhichDoNotRun) {
  const Tensor x = F32({1, 2});
  const Tensor bad = Scaled(Scaled(x, -1) + 1, 2), good = Scaled(x, 2);
  evaluate({bad, good});
  EXPECT_FAILS(bad.wait(), SJ_ERROR_INDEX, "scale: the factor is negative");
  EXPECT_THAT(Values(good), ElementsAre(2, 4));
  EXPECT_EQ(runs, 2);
}

TEST_F(CustomOps, AreNotGivenWhatABadIndexLeft) {
  const Tensor y = Scaled(take(F32({1, 2}), I64({5}), 0), 2);
  EXPECT_FAILS(y.wait(), SJ_ERROR_INDEX, "5");
  EXPECT_EQ(runs, 0);
}

TEST_F(CustomOps, SeveralOutputsComeFromOneRun) {
  constexpr sj_parameter kParameters[] = {{"a", SJ_PARAMETER_OUTPUT, SJ_UINT8, 1},
                                          {"none", SJ_PARAMETER_OUTPUT, SJ_FLOAT32, 1},
                                          {"b", SJ_PARAMETER_OUTPUT, SJ_FLOAT32, 2}};
  const auto fill = [](const sj_call* call) {
    ++*static_cast<std::atomic<int>*>(call->user);
    static_cast<uint8_t*>(call->arguments[0].array->data)[2] = 7;
    Floats(call->arguments[2])[0] = Floats(call->arguments[1]) == nullptr;
  };
  const CustomOp op({.name = "fill",
                     .parameters = kParameters,
                     .parameter_count = 3,
                     .cpu = fill,
                     .user = &runs});
  const std::vector<Tensor> results = op.call(context, {Shape{3}, Shape{0}, Shape{1, 2}});
  EXPECT_THAT(Values(results[2]), ElementsAre(1, 0));
  EXPECT_THAT(Values(results[0]), ElementsAre(0, 0, 7));
  EXPECT_EQ(runs, 1);
}

constexpr sj_parameter kSurveying[] = {{"x", SJ_PARAMETER_INPUT, SJ_FLOAT32, 1},
                                       {"doubled", SJ_PARAMETER_OUTPUT, SJ_FLOAT32, 1},
                                       {"count", SJ_PARAMETER_OUTPUT, SJ_INT64, 0},
                                       {"sevens", SJ_PARAMETER_OUTPUT, SJ_UINT8, 2}};

// It fails if its input starts with a negative number.
void Survey(const sj_call* call) {
  const sj_argument* const a = call->arguments;
  ++*static_cast<std::atomic<int>*>(call->user);
  if (Floats(a[0])[0] < 0) return call->fail(call, SJ_ERROR_VALUE, "it is negative");
  for (int64_t i = 0; i < Count(a[0]); ++i) Floats(a[1])[i] = 2 * Floats(a[0])[i];
  *static_cast<int64_t*>(a[2].array->data) = Count(a[0]);
  std::fill_n(static_cast<uint8_t*>(a[3].array->data), Count(a[3]), 7);
}

class SeveralResults : public CustomOps {
 protected:
  struct Results {
    Tensor doubled, count, sevens;
  };

  Results Surveyed(const Tensor& x, int64_t columns = 2) {
    const auto all = survey.call(context, {x, x.shape(), Shape{}, Shape{2, columns}});
    return {all[0], all[1], all[2]};
  }

  int64_t LiveBytes() const { return context.wait().stats().bytes_live; }

  CustomOp survey{{.name = "survey",
                   .parameters = kSurveying,
                   .parameter_count = 4,
                   .cpu = Survey,
                   .user = &runs}};
};

TEST_F(SeveralResults, ComeFromOneLaunchWhicheverIsRead) {
  const auto [doubled, count, sevens] = Surveyed(F32({1, 2, 3}));
  EXPECT_THAT(sj::explain({count}), HasSubstr("a custom op computes %3 %4 %5"));
  EXPECT_EQ(Launches({count}), 1);
  EXPECT_EQ(Launches({doubled, sevens}), 0);
  EXPECT_THAT(Values(doubled), ElementsAre(2, 4, 6));
  EXPECT_EQ(count.item<int64_t>(), 3);
  EXPECT_THAT(Values(sevens), ElementsAre(7, 7, 7, 7));
  EXPECT_EQ(runs, 1);
}

TEST_F(SeveralResults, AreKeptForWorkThatIsNotPartOfTheSync) {
  const auto [first, later] = [&] {
    const Results results = Surveyed(F32({1, 2, 3}));
    return std::pair(sum(results.doubled), Temporary(results.count + 1));
  }();
  EXPECT_EQ(first.item<float>(), 12);
  EXPECT_EQ(later.item<int64_t>(), 4);
  EXPECT_EQ(runs, 1);
}

TEST_F(SeveralResults, MayGoUnused) {
  const Tensor x = F32({1, 2, 3});
  const Tensor total = sum(Surveyed(x).doubled);
  const sj_stats stats = Counting([&] { EXPECT_EQ(total.item<float>(), 12); });
  EXPECT_EQ(stats.buffers_allocated, 1);  // The routine's results were all in the arena.
  EXPECT_EQ(runs, 1);
}

TEST_F(SeveralResults, AreFreedOneByOne) {
  constexpr int64_t kColumns = 1 << 15;
  const Tensor x = F32({1, 2, 3});
  const int64_t before = LiveBytes();
  Results results = Surveyed(x, kColumns);
  results.doubled.wait();
  EXPECT_GE(LiveBytes() - before, 2 * kColumns);
  results.sevens = x;
  EXPECT_LT(LiveBytes() - before, 1024);
  // This time the large result is dropped before it is computed.
  const Tensor count = Surveyed(x, kColumns).count;
  EXPECT_EQ(count.item<int64_t>(), 3);
  EXPECT_LT(LiveBytes() - before, 1024);
  EXPECT_THAT(Values(results.doubled), ElementsAre(2, 4, 6));
}

TEST_F(SeveralResults, AllGetAFailure) {
  const Results bad = Surveyed(F32({-1}));
  EXPECT_FAILS(bad.count.wait(), SJ_ERROR_VALUE, "survey: it is negative");
  const Results worse = Surveyed(bad.doubled);
  for (const Tensor& y : {bad.doubled, bad.sevens, worse.doubled, worse.count, worse.sevens})
    EXPECT_FAILS(y.wait(), SJ_ERROR_VALUE, "survey: it is negative");
  EXPECT_EQ(runs, 1);
}

TEST_F(SeveralResults, SurviveTheCutsOfALongTrace) {
  constexpr int kCalls = 6000;
  Tensor x = F32({1}), counts = I64({0});
  const sj_stats stats = Counting([&] {
    for (int i = 0; i < kCalls; ++i) {
      const Results results = Surveyed(x);
      x = results.doubled / 2;
      counts = counts + results.count;
    }
  });
  EXPECT_GT(stats.trace_cuts, 0);
  EXPECT_EQ(counts.item<int64_t>(), kCalls);
  EXPECT_EQ(x.item<float>(), 1);
  EXPECT_EQ(runs, kCalls);
}

TEST_F(SeveralResults, MayBeDroppedByAnotherThreadDuringTheSync) {
  constexpr int kCalls = 500;
  const Tensor x = F32({1, 2});
  for (int i = 0; i < kCalls; ++i) {
    auto results = std::make_unique<Results>(Surveyed(x));
    const Tensor count = results->count;
    const std::jthread dropper([&] { results.reset(); });
    ASSERT_EQ(count.item<int64_t>(), 2);
  }
  EXPECT_EQ(runs, kCalls);
}

TEST_F(CustomOps, WorkKeepsAnOpAliveAndPlansDoNot) {
  static std::promise<void> deleted;
  sj_op_definition definition = Scaling();
  definition.deleter = [](void*) { deleted.set_value(); };
  deleted = {};
  const Tensor y = CustomOp(definition).call(context, {F32({1}), kByRule, 3.0})[0];
  const std::future<void> is_deleted = deleted.get_future();
  EXPECT_EQ(is_deleted.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  EXPECT_EQ(y.item<float>(), 3);
  EXPECT_EQ(is_deleted.wait_for(std::chrono::minutes(1)), std::future_status::ready);
}

TEST_F(CustomOps, BadDefinitionsAndCallsAreRefused) {
  const auto changed = [&](void (*change)(sj_op_definition&)) {
    sj_op_definition definition = Scaling();
    change(definition);
    CustomOp(definition).call(context, {F32({1}), kByRule, 1.0});
  };
  EXPECT_FAILS(changed([](auto& op) { op.name = nullptr; }), SJ_ERROR_VALUE, "name");
  EXPECT_FAILS(changed([](auto& op) { op.parameter_count = 1; }), SJ_ERROR_VALUE, "no output");
  EXPECT_FAILS(changed([](auto& op) { op.parameter_count = 2; }), SJ_ERROR_TYPE, "takes 2");
  EXPECT_FAILS(changed([](auto& op) { op.shape_rule = nullptr; }), SJ_ERROR_VALUE, "y needs");
  EXPECT_FAILS(changed([](auto& op) { op.shape_rule = [](const sj_call*) {}; }), SJ_ERROR_VALUE,
               "no rank");
  EXPECT_FAILS(changed([](auto& op) {
                 op.shape_rule = [](const sj_call* call) {
                   LikeTheInput(call);
                   call->arguments[1].array->dtype = SJ_UINT8;
                 };
               }),
               SJ_ERROR_VALUE, "changed the rank or dtype of y");
  EXPECT_FAILS(changed([](auto& op) { op.cpu = nullptr; }), SJ_ERROR_VALUE, "no kernel for cpu");
  EXPECT_FAILS(Scaled(I64({1}), 1), SJ_ERROR_TYPE, "scale: x needs f32, but got i64[1]");
}

TEST_F(CustomOps, AGradientRecordsOps) {
  sj_op_definition definition = Scaling();
  definition.gradient = [](const sj_backward* b) {
    EXPECT_EQ(b->inputs[0], nullptr);
    sj_tensor* const factor = sj_scalar_f64(b->scope, b->arguments[2].real);
    b->input_gradients[0] = sj_multiply(b->scope, b->output_gradients[0], factor);
  };
  const Tensor x = require_grad(F32({1, 2}));
  EXPECT_FAILS(grad(sum(scale.call(context, {x, kByRule, 3.0})[0]), {x}), SJ_ERROR_VALUE,
               "scale has no gradient");
  const Tensor y = CustomOp(definition).call(context, {x, kByRule, 3.0})[0];
  EXPECT_THAT(Values(grad(sum(y * y), {x})[0]), ElementsAre(18, 36));
}

TEST_F(CustomOps, ACustomGradientMayTakeAGradientOnAnotherThread) {
  const Tensor x = require_grad(F32({1, 2}));
  const auto gradient = [](const auto& gradients, const auto&, const std::vector<Tensor>& inputs) {
    return std::async(std::launch::async,
                      [&] {
                        const Tensor z = require_grad(inputs[0]);
                        return std::vector<std::optional<Tensor>>{*gradients[0] *
                                                                  grad(sum(z * z * z), {z})[0]};
                      })
        .get();
  };
  const Tensor y = sj::custom_gradient({x}, {x * 10}, gradient)[0];
  EXPECT_THAT(Values(y), ElementsAre(10, 20));
  EXPECT_THAT(Values(grad(sum(y * 2), {x})[0]), ElementsAre(6, 24));
}

// Small work runs on the caller's thread, and large work on the stream's.
TEST_F(CustomOps, AKernelMayExitOrFork) {
  sj_op_definition definition = Scaling();
  definition.cpu = [](const sj_call* call) {
    if (call->arguments[2].real > 0) std::exit(ExitCodeOfChild([] { return 7; }));
  };
  for (const int64_t size : {1, 1 << 20}) {
    EXPECT_EQ(ExitCodeOfChild([&] {
                const CustomOp op(definition);
                const Tensor x = F32(std::vector(size, 1.0F));
                for (int run = 0; run <= 20; ++run)
                  op.call(context, {x, kByRule, run == 20 ? 1.0 : 0.0})[0].wait();
                return 0;
              }),
              7);
  }
}

TEST_F(CustomOps, AKernelThatThrowsFailsItsOutputs) {
  sj_op_definition definition = Scaling();
  definition.cpu = [](const sj_call*) { throw 42; };
  EXPECT_FAILS(CustomOp(definition).call(context, {F32({1}), kByRule, 1.0})[0].wait(),
               SJ_ERROR_INTERNAL, "an exception of an unknown type");
}

}  // namespace
}  // namespace stitchjit::test
