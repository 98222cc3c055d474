// Custom kernels that queue work through each vendor's own interface.
#include <CL/cl.h>
#include <cuda.h>

#include <bit>

#include "tests/gpu/support.h"

namespace stitchjit::test {
namespace {

// Each output gets the input's first two elements, and keeps the rest zero.
constexpr size_t kBytes = 2 * sizeof(float);
constexpr sj_parameter kParameters[] = {{"x", SJ_PARAMETER_INPUT, SJ_FLOAT32, 1},
                                        {"floats", SJ_PARAMETER_OUTPUT, SJ_FLOAT32, 1},
                                        {"bits", SJ_PARAMETER_OUTPUT, SJ_UINT32, 1}};

void OnCuda(const sj_call* call) {
  const auto address = [&](int i) {
    return std::bit_cast<CUdeviceptr>(call->arguments[i].array->data);
  };
  for (const int i : {1, 2})
    EXPECT_EQ(
        cuMemcpyDtoDAsync(address(i), address(0), kBytes, static_cast<CUstream>(call->stream)), 0);
}

void OnOpenCl(const sj_call* call) {
  for (const int i : {1, 2}) {
    const sj_array &from = *call->arguments[0].array, &to = *call->arguments[i].array;
    EXPECT_EQ(clEnqueueCopyBuffer(static_cast<cl_command_queue>(call->stream),
                                  static_cast<cl_mem>(from.data), static_cast<cl_mem>(to.data),
                                  from.offset, to.offset, kBytes, 0, nullptr, nullptr),
              0);
  }
}

class CustomKernels : public testing::TestWithParam<const char*> {
 protected:
  const sj::Context context = ContextOn(GetParam());
  const sj::CustomOp op{{.name = "head",
                         .parameters = kParameters,
                         .parameter_count = 3,
                         .cuda = OnCuda,
                         .opencl = OnOpenCl}};
};

TEST_P(CustomKernels, RunInOrderBetweenOurs) {
  for (const float scale : {2.0F, 3.0F}) {
    const Tensor x = context.tensor<float>({1, 2, 3}) * scale;
    const std::vector<Tensor> results = op.call(context, {x, Shape{4}, Shape{3}});
    EXPECT_THAT(Values(results[0] + 1), ElementsAre(scale + 1, 2 * scale + 1, 1, 1));
    EXPECT_THAT(results[1].read<uint32_t>(),
                ElementsAre(std::bit_cast<uint32_t>(scale), std::bit_cast<uint32_t>(2 * scale), 0));
  }
  const Tensor x = context.tensor<float>({1, 2}).to_device(context.device("cpu"));
  EXPECT_FAILS(op.call(context, {x, Shape{2}, Shape{2}}), SJ_ERROR_VALUE, "no kernel for cpu");
  EXPECT_FAILS(op.call(context, {x, Shape{2}, Shape{2}}, context.device()), SJ_ERROR_VALUE,
               "to_device");
}

TEST_P(CustomKernels, GiveEachResultItsOwnMemory) {
  constexpr int64_t kLarge = 1 << 18;
  const Tensor x = context.tensor<float>({1, 2});
  x.wait();
  const sj_stats before = context.stats();
  const auto added_bytes = [&] { return context.stats().bytes_live - before.bytes_live; };
  std::vector<Tensor> results = op.call(context, {x, Shape{3}, Shape{kLarge}});
  EXPECT_THAT(results[0].read<float>(), ElementsAre(1, 2, 0));
  EXPECT_EQ(results[1].read<uint32_t>()[1], std::bit_cast<uint32_t>(2.0F));
  EXPECT_EQ(context.stats().kernels_launched - before.kernels_launched, 1);
  EXPECT_GE(added_bytes(), 4 * kLarge);
  results.pop_back();
  EXPECT_LT(added_bytes(), kLarge);

  const Tensor only_used = op.call(context, {x, Shape{2}, Shape{kLarge}})[0];
  EXPECT_THAT(Values(only_used), ElementsAre(1, 2));
  EXPECT_LT(added_bytes(), kLarge);
}

INSTANTIATE_TEST_SUITE_P(Devices, CustomKernels, testing::Values("cuda:0", "opencl:0"));

}  // namespace
}  // namespace stitchjit::test
