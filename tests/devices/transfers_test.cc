// Several devices in one program, on a CPU that is split in two.
#include <future>

#include "bindings_c/boundary.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// While one lives, its device starts nothing that is queued later.
class Gate {
 public:
  explicit Gate(sj_device* device) {
    bindings_c::Unwrap(device)->device->Enqueue(
        devices::Stream::TaskOf([opened = opening_.get_future()] { opened.wait(); }));
  }

 private:
  std::promise<void> opening_;  // Its end opens the gate.
};

class TwoDevices : public testing::Test {
 protected:
  Tensor On(sj_device* device, const std::vector<double>& values) const {
    Tensor x = context.tensor(values).to_device(device);
    x.wait();
    return x;
  }

  const sj::Context context{
      {.cache_dir = "off", .num_threads = 4, .check = SJ_ON, .cpu_devices = 2}};
  sj_device* const first = context.device("cpu:0");
  sj_device* const second = context.device("cpu:1");
};

TEST_F(TwoDevices, OneSyncSpansThemAndNeitherWaitsForTheOther) {
  for (const auto& [stopped, running] : {std::pair(first, second), {second, first}}) {
    const Tensor a = On(stopped, {1, 2}) * 3;
    const Tensor b = On(running, {5, 6}) + 1;
    const Tensor both = a.to_device(running) - b;
    {
      const Gate gate(stopped);
      evaluate({both, a, b});
      EXPECT_THAT(Values(b), ElementsAre(6, 7));
      EXPECT_FALSE(a.is_ready());
      EXPECT_FALSE(both.is_ready());
    }
    EXPECT_THAT(Values(both), ElementsAre(-3, -1));
    EXPECT_EQ(both.device(), running);
  }
}

TEST_F(TwoDevices, ABufferIsNotDonatedBeforeItsTransferHasReadIt) {
  Tensor x = On(first, {1, 2});
  const Tensor moved = x.to_device(second);
  {
    const Gate gate(second);
    evaluate({moved});
    x = x * 10;
    EXPECT_THAT(Values(x), ElementsAre(10, 20));
  }
  EXPECT_THAT(Values(moved), ElementsAre(1, 2));
}

TEST_F(TwoDevices, MixingThemNamesBoth) {
  EXPECT_FAILS(On(first, {1}) + On(second, {1, 2}), SJ_ERROR_VALUE,
               "add: f64[1] is on cpu, but f64[2] is on cpu:1");
  EXPECT_FAILS(context.zeros(SJ_FLOAT32, {}) * On(second, {1}), SJ_ERROR_VALUE, "on cpu,",
               "on cpu:1");
}

TEST_F(TwoDevices, ScalarsFollowTheTensorsThatTheyMeet) {
  const Tensor x = On(second, {1, 2, 3});
  const Tensor two = context.scalar(2);
  const Tensor y = slice_update(where(x > two, two - x, 0.5), two, 0, 0, 1) * (two + two);
  EXPECT_THAT(Values(y), ElementsAre(8, 2, -4));
  Tensor target = On(second, {1});
  target.assign(two);
  EXPECT_EQ(target.device(), second);
}

TEST_F(TwoDevices, AnOptimiserWorksOnEither) {
  const Tensor w = require_grad(context.tensor<float>({1}).to_device(context.device("cpu:1")));
  sj::AdamW({w}).step(grad(w * 2, {w}));
  EXPECT_NEAR(w.item<float>(), 1 - 1e-5 - 1e-3, 1e-7);
}

TEST_F(TwoDevices, GradientsComeBack) {
  const Tensor w = require_grad(On(first, {1, 2}));
  const Tensor there = slice(w, 0, 1, 2).to_device(second) * On(second, {3, 4});
  const Tensor gradient = sj::grad(sum(there * there), {w})[0];
  EXPECT_EQ(gradient.device(), first);
  EXPECT_THAT(Values(gradient), ElementsAre(0, 100));
}

TEST_F(TwoDevices, AFailureCrossesAndSpoilsNothingElse) {
  const Tensor bad = take(On(first, {1, 2}), context.tensor<int64_t>({5}), 0).to_device(second) + 1;
  const Tensor good = On(second, {1}) + 1;
  evaluate({bad, good});
  EXPECT_FAILS(bad.wait(), SJ_ERROR_INDEX, "index 5");
  EXPECT_EQ(good.item<double>(), 2);
}

TEST_F(TwoDevices, ALongExchangeNeedsNoRecursionAndFewPlans) {
  Tensor x = On(first, {0});
  for (int i = 0; i < 10'000; ++i) x = (x + 1).to_device(i % 2 == 0 ? second : first);
  EXPECT_EQ(x.item<double>(), 10'000);
  EXPECT_LE(context.wait().stats().plans_built, 4);
}

TEST_F(TwoDevices, ComplexEmptyAndConstantTensorsMove) {
  const Tensor z = complex(On(first, {1, 2}), On(first, {3, 4})).to_device(second);
  EXPECT_THAT(Values(imag(z * z)), ElementsAre(6, 16));
  EXPECT_EQ(context.zeros(SJ_INT8, {0, 3}).to_device(second).device(), second);
  const Tensor huge = context.ones(SJ_INT8, {int64_t{1} << 50}).to_device(second);
  EXPECT_THAT(sj::explain({huge}), testing::Not(HasSubstr("transfer")));
}

TEST_F(TwoDevices, ExplainShowsEachStage) {
  const Tensor y = exp(sin(On(first, {1, 2})).to_device(second));
  EXPECT_THAT(sj::explain({y}),
              testing::ContainsRegex(
                  "on cpu:\n.*sin.*transfer f64.2. from cpu to cpu:1\non cpu:1:\n.*exp"));
  EXPECT_FALSE(y.is_ready());
}

TEST_F(TwoDevices, ANameThatIsWrongSaysWhy) {
  EXPECT_FAILS(context.device("cpu:2"), SJ_ERROR_VALUE, "STITCHJIT_CPU_DEVICES is 2");
  EXPECT_FAILS(context.device("gpu"), SJ_ERROR_VALUE, "\"gpu\"", "cuda:0");
  EXPECT_FAILS(context.device("cuda:-1"), SJ_ERROR_VALUE, "with a number");
}

TEST_F(TwoDevices, AStepThatOneHasNoMemoryForChangesNeither) {
  const std::vector<double> ones(1 << 16, 1);
  const std::vector<Tensor> weights = {On(first, ones), On(second, ones)};
  const std::vector<Tensor> gradients = {On(first, ones), On(second, ones)};
  const Tensor reader = detach(weights[1]), ballast = On(second, ones);
  const sj_sgd_options options = {.struct_size = sizeof options, .learning_rate = 0.25};
  const auto step = [&] {
    sj::check(sj_sgd_step(&options, sj::detail::handles(weights).data(),
                          sj::detail::handles(gradients).data(), nullptr, 2));
  };
  sj::check(sj_context_set_memory_limit(context.get(), 7 << 18));
  EXPECT_FAILS(step(), SJ_ERROR_MEMORY);
  for (const Tensor& weight : weights) EXPECT_EQ(Values(weight), ones);
  sj::check(sj_context_set_memory_limit(context.get(), 0));
  step();
  for (const Tensor& weight : weights) EXPECT_EQ(Values(weight).back(), 0.75);
}

TEST_F(TwoDevices, AnEmptyOperandMovesWithItsShape) {
  const Shape shape = {0, 2, 3, 4, 5, 6, 7};
  const Tensor x = context.call(sj_tensor_from_host, nullptr, SJ_FLOAT32, shape.data(), 7, nullptr);
  const Tensor y = context.call(sj_zeros, second, SJ_FLOAT32, shape.data(), 7);
  EXPECT_EQ(logical_and(x, y).shape(), shape);
}

TEST_F(TwoDevices, ANullDeviceIsTheScopesDefault) {
  const TemporaryFolder folder;
  const std::string path = folder.path / "x.npy";
  const Tensor x = On(first, {1, 2});
  sj::check(sj_npy_save(path.c_str(), x.get()));
  const sj::Generator random(0);
  const int64_t two = 2;
  static constexpr float kData[] = {1, 2};
  const Tensor three = context.call(sj_scalar_i64, 3);
  const auto scope = context.scope();
  sj_scope* const s = scope.get();
  for (sj_device* const device : {second, first}) {
    sj::check(sj_scope_set_default_device(s, device));
    for (sj_tensor* const handle : {
             sj_zeros(s, nullptr, SJ_BOOL, &two, 1),
             sj_ones(s, nullptr, SJ_BOOL, &two, 1),
             sj_full(s, nullptr, SJ_INT8, &two, 1, three.get()),
             sj_arange(s, nullptr, SJ_INT64, 0, 2, 1),
             sj_arange_real(s, nullptr, SJ_FLOAT32, 0.0, 2.0, 1.0),
             sj_linspace(s, nullptr, SJ_FLOAT32, 0.0, 1.0, 2, true),
             sj_eye(s, nullptr, SJ_FLOAT32, 1, 2, 0),
             sj_random_uniform(s, nullptr, SJ_FLOAT32, &two, 1, random.get()),
             sj_random_normal(s, nullptr, SJ_FLOAT32, &two, 1, random.get()),
             sj_random_integers(s, nullptr, SJ_INT8, &two, 1, random.get(), 0, 9),
             sj_tensor_borrow(s, nullptr, SJ_FLOAT32, &two, nullptr, 1, kData, nullptr, nullptr),
             sj_to_device(s, x.get(), nullptr),
             sj_npy_load(s, nullptr, path.c_str()),
         }) {
      const Tensor made(context, handle);
      EXPECT_EQ(made.device(), device);
      EXPECT_EQ(made.read<float>().size(), 2);
    }
  }
}

}  // namespace
}  // namespace stitchjit::test
