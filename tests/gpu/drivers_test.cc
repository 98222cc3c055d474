// Streams, memory and faults on the fake CUDA driver and HIP runtime.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <numeric>

#include "tests/gpu/support.h"
#include "tests/support/random_program.h"

namespace stitchjit::test {
namespace {

constexpr int64_t kMiB = 1 << 20;

class Vendor : public testing::TestWithParam<std::string> {
 protected:
  // Whatever a test did, all goes back to the driver once its context has gone.
  void TearDown() override {
    for (int device = 0; device < fake::Machine::kDevices; ++device) {
      Await(
          [&] { return machine.Look(device).handles == 0 && machine.Look(device).allocated == 0; });
      machine.Control(device, [](fake::Controls& controls) { controls = {}; });
    }
  }

  std::string Name(int number) const { return GetParam() + ":" + std::to_string(number); }
  static Tensor Mebibytes(const sj::Context& context, int64_t count) {
    Tensor x = context.tensor(std::vector<float>(count * kMiB / 4, 1));
    x.wait();
    return x;
  }

  fake::Machine& machine = GetParam() == "cuda" ? fake::Cuda() : fake::Hip();
  const bool computes = GetParam() == "cuda";
};

TEST_P(Vendor, ListingDevicesOpensNone) {
  const sj::Context context = ContextOn("cpu");
  sj_string* text = nullptr;
  sj::check(sj_context_describe_devices(context.get(), &text));
  EXPECT_THAT(sj_string_data(text),
              HasSubstr(computes ? "cuda:1    Interpreter 1, sm_90, 8.0 GiB\n"
                                 : "hip:0     Checker 0, gfx90a:sramecc+:xnack-, 8.0 GiB\n"));
  sj_string_release(text);
  EXPECT_EQ(machine.Look(0).handles, 0);
  EXPECT_EQ(sj_context_device(context.get(), computes ? 1 : 4), context.device(GetParam()));
  EXPECT_FAILS(context.device(Name(3)), SJ_ERROR_VALUE, "the last is " + Name(2));
}

TEST_P(Vendor, CopiesOfAnySizePassThroughBoundedStaging) {
  const sj::Context context = ContextOn(Name(0));
  for (const int64_t count : {int64_t{1}, kMiB, 5 * kMiB + 3}) {
    std::vector<int32_t> values(count);
    std::iota(values.begin(), values.end(), 7);
    const Tensor x = context.tensor(values);
    EXPECT_TRUE(x.to_device(context.device(Name(1))).read<int32_t>() == values);
    EXPECT_THAT(slice(x, 0, -1, INT64_MIN, -count).read<int32_t>(), ElementsAre(count + 6));
  }
  EXPECT_EQ(context.wait().stats().kernels_launched, 0);
}

TEST_P(Vendor, NeitherOfTwoDevicesWaitsForTheOther) {
  const sj::Context context = ContextOn("cpu");
  for (const int stopped : {0, 1}) {
    const Tensor x = context.tensor<float>({1, 2});
    const Tensor a = x.to_device(context.device(Name(stopped))) * 3;
    const Tensor b = x.to_device(context.device(Name(1 - stopped))) + 1;
    const Tensor both = a.to_device(context.device("cpu")) + b.to_device(context.device("cpu"));
    {
      const Hold hold(machine, stopped);
      evaluate({both, a, b});
      b.wait();
      EXPECT_FALSE(a.is_ready());
      EXPECT_FALSE(both.is_ready());
    }
    both.wait();
    if (computes) {
      EXPECT_THAT(Values(both), ElementsAre(5, 9));
    }
  }
}

TEST_P(Vendor, AReadDoesNotWaitForLaterWork) {
  const sj::Context context = ContextOn(Name(0));
  const Tensor x = context.tensor<float>({1, 2});
  x.wait();
  const Hold hold(machine, 0);
  const Tensor y = x * 2;
  sj::evaluate({y});
  Await([&] { return machine.Look(0).launches == 1; });
  EXPECT_THAT(x.read<float>(), ElementsAre(1, 2));
  EXPECT_FALSE(y.is_ready());
}

TEST_P(Vendor, QueuedWorkReusesMemoryInTheOrderOfItsStream) {
  const sj::Context context = ContextOn(Name(0));
  Tensor x = Mebibytes(context, 1);
  {
    const Hold hold(machine, 0);
    for (int step = 1; step <= 12; ++step) {
      x = x + flip(x, {0});  // Not in place.
      sj::evaluate({x});
      Await([&] {
        sj_stats stats = {.struct_size = sizeof stats};
        sj::check(sj_context_stats(context.get(), &stats));
        return stats.kernels_launched == step && stats.bytes_live == kMiB;
      });
    }
    EXPECT_EQ(machine.Look(0).allocated, 2 * kMiB);
  }
  x.wait();
  if (computes) {
    EXPECT_THAT(Values(x), testing::Each(4096));
  }
}

TEST_P(Vendor, ThePoolIsFreedBeforeMemoryRunsOutAndNothingIsLostIfItDoes) {
  const sj::Context context = ContextOn(Name(0));
  machine.Control(0, [](fake::Controls& controls) { controls.capacity = 5 * kMiB; });
  Mebibytes(context, 4);
  std::optional<Tensor> other = Mebibytes(context, 1);
  const Tensor x = Mebibytes(context, 2);
  EXPECT_EQ(machine.Look(0).refusals, 1);

  const Tensor y = concat({x, slice(x, 0, 0, 100)});
  EXPECT_FAILS(y.wait(), SJ_ERROR_MEMORY, "out of memory on " + Name(0));
  other.reset();
  y.wait();
  if (computes) {
    EXPECT_THAT(y.read<float>(), testing::Each(1));
  }
}

TEST_P(Vendor, ThePoolIsFreedWhenTheDriverItselfNeedsMemory) {
  const sj::Context context = ContextOn(Name(0));
  machine.Control(0, [](fake::Controls& controls) { controls.capacity = 5 * kMiB; });
  const Tensor x = context.tensor<float>({1, 2});
  // A module is refused the first time, and a launch the second.
  for (const int64_t refusals : {1, 2}) {
    Mebibytes(context, 4);
    machine.Control(0, [](fake::Controls& controls) { controls.overhead = 2 * kMiB; });
    const Tensor y = x * 2;
    y.wait();
    EXPECT_EQ(machine.Look(0).refusals, refusals);
    if (computes) {
      EXPECT_THAT(y.read<float>(), ElementsAre(2, 4));
    }
  }
  const Tensor filler = Mebibytes(context, 4);
  EXPECT_FAILS((x + 1).wait(), SJ_ERROR_MEMORY, Name(0), "out of memory");
  machine.Control(0, [](fake::Controls& controls) { controls.overhead = 0; });
  (x + 1).wait();
}

TEST_P(Vendor, ALostDeviceFailsItsOwnWorkAlone) {
  const sj::Context context = ContextOn(Name(0));
  const Tensor x = context.tensor<float>({1, 2});
  const Tensor elsewhere = x.to_device(context.device(Name(1)));
  elsewhere.wait();
  const Tensor y = x * 2;
  const Tensor dependant = y.to_device(context.device("cpu")) + 1;
  {
    const Hold hold(machine, 0);
    sj::evaluate({dependant});
    Await([&] { return machine.Look(0).launches == 1; });
    machine.Control(0, [](fake::Controls& controls) { controls.lost = true; });
  }
  for (const Tensor& spoilt : {y, dependant, x}) {
    EXPECT_FAILS(Values(astype(spoilt, SJ_FLOAT32)), SJ_ERROR_DEVICE, Name(0),
                 "unspecified launch failure");
  }
  EXPECT_THAT(elsewhere.read<float>(), ElementsAre(1, 2));
}

void ExpectAForkedChildRefused(const std::string& device) {
  const sj::Context context = ContextOn(device);
  const Tensor x = context.tensor<float>({1, 2});
  const Tensor on_host = x.to_device(context.device("cpu"));
  sj::evaluate({on_host});
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_FAILS(x.read<float>(), SJ_ERROR_DEVICE, "forked");
    EXPECT_FAILS((x + 1).wait(), SJ_ERROR_DEVICE, "forked");
    EXPECT_FAILS(ContextOn(device), SJ_ERROR_VALUE, "forked");
    EXPECT_EQ(sum(on_host).item<float>(), 3);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(x.read<float>(), ElementsAre(1, 2));
}

TEST_P(Vendor, AForkedChildGetsAnErrorAndKeepsItsCpu) { ExpectAForkedChildRefused(Name(0)); }

TEST(OpenCl, AForkedChildGetsAnError) { ExpectAForkedChildRefused("opencl:0"); }

TEST_P(Vendor, ManyCallsTakeOneLaunch) {
  const sj::Context context = ContextOn(Name(0));
  std::vector<Tensor> results;
  for (size_t size = 2; size < 18; ++size)
    results.push_back(exp(context.tensor(std::vector<float>(size))));
  evaluate(results);
  results[0].wait();
  EXPECT_EQ(machine.Look(0).launches, 1);
}

INSTANTIATE_TEST_SUITE_P(Fake, Vendor, testing::Values("cuda", "hip"),
                         [](const auto& info) { return info.param; });

TEST(Cuda, TheHostsContextStaysCurrent) {
  const sj::Context context = ContextOn("cuda:0");
  CUdevice device = 0;
  CUcontext hosts = nullptr;
  cuDeviceGet(&device, 1);
  cuDevicePrimaryCtxRetain(&hosts, device);
  cuCtxPushCurrent(hosts);
  EXPECT_EQ(sum(context.tensor<float>({1, 2})).item<float>(), 3);
  CUcontext after = nullptr;
  cuCtxPopCurrent(&after);
  EXPECT_EQ(after, hosts);
  cuDevicePrimaryCtxRelease(device);
}

// The runtime ends the process if a launch and its metadata disagree.
TEST(Hip, LaunchesOfRandomProgramsMatchTheirCodeObjects) {
  for (const int device : {0, 1}) {
    const sj::Context context = ContextOn("hip:" + std::to_string(device));
    const int64_t before = fake::Hip().Look(device).launches;
    for (uint64_t seed = 0; seed < 24; ++seed)
      RunRandomProgram(context, {.seed = seed, .large = seed % 3 == 0});
    EXPECT_GT(fake::Hip().Look(device).launches, before + 24);
  }
}

TEST(Hip, AGridOfTooManyThreadsTakesSeveralLaunches) {
  const sj::Context context = ContextOn("hip:0");
  const int64_t before = fake::Hip().Look(0).launches;
  max(broadcast_to(context.tensor<int8_t>({1}), {1 << 20, 1 << 16}), {1}).wait();
  EXPECT_EQ(fake::Hip().Look(0).launches - before, 1);
  max(broadcast_to(context.tensor<int8_t>({1}), {1 << 24, 1 << 16}), {1}).wait();
  EXPECT_EQ(fake::Hip().Look(0).launches - before, 3);
}

TEST(Hip, TheHostSeesNoErrorOfOurs) {
  const sj::Context context = ContextOn("hip:0");
  const Tensor x = context.tensor<float>({1, 2});
  EXPECT_THAT(x.read<float>(), ElementsAre(1, 2));
  EXPECT_FAILS((broadcast_to(x, {int64_t{1} << 32, 2}) + 1).wait(), SJ_ERROR_MEMORY, "hip:0");
  void* const runtime = dlopen("libamdhip64.so.7", RTLD_NOW | RTLD_NOLOAD);
  EXPECT_EQ(reinterpret_cast<int (*)()>(dlsym(runtime, "hipGetLastError"))(), 0);
}

TEST(Hip, AnUnknownGpuIsAnError) {
  EXPECT_FAILS(exp(ContextOn("hip:2").tensor<float>({1})).wait(), SJ_ERROR_DEVICE, "gfx9999");
}

}  // namespace
}  // namespace stitchjit::test
