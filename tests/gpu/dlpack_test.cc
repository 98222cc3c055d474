// Exchanges with another library, played here on the fake CUDA driver.
#include "formats/dlpack.h"

#include <cuda.h>

#include <atomic>
#include <bit>
#include <numeric>

#include "tests/gpu/support.h"

namespace stitchjit::test {
namespace {

using formats::dlpack::Versioned;

class Neighbour : public testing::Test {
 protected:
  Neighbour() {
    cuDeviceGet(&device_, 1);
    cuDevicePrimaryCtxRetain(&primary_, device_);
    cuCtxPushCurrent(primary_);
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    cuMemHostAlloc(reinterpret_cast<void**>(&pinned), 64, 0);
  }

  ~Neighbour() override {
    cuMemFreeHost(pinned);
    cuStreamDestroy(stream);
    cuCtxPopCurrent(&primary_);
    cuDevicePrimaryCtxRelease(device_);
  }

  Versioned* Export(const Tensor& x, int32_t flags) const {
    void* managed = nullptr;
    sj::check(sj_tensor_to_dlpack_on_stream(x.get(), flags, stream, &managed));
    return static_cast<Versioned*>(managed);
  }

  void StartReading(const Versioned& lent, size_t count) const {
    cuMemcpyDtoHAsync(pinned, std::bit_cast<CUdeviceptr>(lent.array.data), count * sizeof(float),
                      stream);
  }

  std::vector<float> FinishReading(size_t count) const {
    cuStreamSynchronize(stream);
    return {pinned, pinned + count};
  }

  const sj::Context context = ContextOn("cuda:1");
  CUstream stream = nullptr;
  float* pinned = nullptr;

 private:
  CUdevice device_ = 0;
  CUcontext primary_ = nullptr;
};

TEST_F(Neighbour, ItsStreamWaitsForAnExportAndTheHostDoesNot) {
  const Tensor y = context.tensor<float>({1, 2, 3}) * 2;
  Versioned* lent = nullptr;
  {
    const Hold hold(fake::Cuda(), 1);
    lent = Export(slice(y, 0, 1, 3), SJ_DLPACK_SHARE);
    StartReading(*lent, 2);
  }
  EXPECT_EQ(lent->array.device_type, 2);
  EXPECT_EQ(lent->array.device_id, 1);
  EXPECT_THAT(FinishReading(2), ElementsAre(4, 6));
  lent->deleter(lent);
}

TEST_F(Neighbour, MemoryIsNotReusedWhileItsStreamStillReads) {
  Versioned* const lent = Export(context.tensor<float>({1, 2}), 0);
  StartReading(*lent, 2);
  lent->deleter(lent);
  for (int i = 0; i < 20; ++i) (context.tensor<float>({7, 7}) + 1).wait();
  EXPECT_THAT(FinishReading(2), ElementsAre(1, 2));
}

TEST_F(Neighbour, ComplexNumbersAreInterleavedAndHostCopiesCanBeAskedFor) {
  const Tensor z = complex(context.tensor<float>({1, 2}), context.tensor<float>({3, 4}));
  Versioned* lent = Export(z, SJ_DLPACK_SHARE);
  StartReading(*lent, 4);
  EXPECT_THAT(FinishReading(4), ElementsAre(1, 3, 2, 4));
  lent->deleter(lent);
  lent = Export(z, SJ_DLPACK_HOST);
  EXPECT_EQ(lent->array.device_type, 1);
  EXPECT_EQ(static_cast<float*>(lent->array.data)[3], 4);
  lent->deleter(lent);
}

// The neighbour is still writing 1, 2, 3, 4, and lends the last three.
class Lender : public Neighbour {
 protected:
  Lender() {
    cuMemAlloc(&memory_, 16);
    std::iota(pinned, pinned + 4, 1.0F);
    cuMemcpyHtoDAsync(memory_, pinned, 16, stream);
    void* ours = nullptr;
    sj::check(sj_device_stream(context.device(), &ours));
    CUevent written = nullptr;
    cuEventCreate(&written, 0);
    cuEventRecord(written, stream);
    cuStreamWaitEvent(static_cast<CUstream>(ours), written, 0);
    cuEventDestroy(written);
  }

  ~Lender() override {
    Await([&] { return given_back.load(); });
    cuMemFree(memory_);
  }

  Tensor Import() {
    managed_ = {
        .major = 1,
        .context = &given_back,
        .deleter = [](Versioned* self) { *static_cast<std::atomic<bool>*>(self->context) = true; },
        .array = {std::bit_cast<void*>(memory_), 2, 1, 1, 2, 32, 1, &size_, nullptr,
                  sizeof(float)}};
    return context.call(sj_tensor_from_dlpack, nullptr, &managed_, SJ_DLPACK_SHARE);
  }

  std::atomic<bool> given_back = false;

 private:
  CUdeviceptr memory_ = 0;
  int64_t size_ = 3;
  Versioned managed_ = {};
};

TEST_F(Lender, AnImportIsReadInPlaceAfterItsProducerAndGivenBackAfterItsLastUse) {
  const int64_t launches = fake::Cuda().Look(1).launches;
  const Tensor y = Import() * 10;
  {
    const Hold hold(fake::Cuda(), 1);
    sj::evaluate({y});
    Await([&] { return fake::Cuda().Look(1).launches > launches; });
    EXPECT_FALSE(given_back);
  }
  EXPECT_THAT(y.read<float>(), ElementsAre(20, 30, 40));
}

TEST_F(Lender, AReadOfAnImportComesAfterItsProducer) {
  EXPECT_THAT(Import().read<float>(), ElementsAre(2, 3, 4));
}

TEST_F(Lender, ATransferOfAnImportComesAfterItsProducer) {
  EXPECT_THAT(Import().to_device(context.device("cpu")).read<float>(), ElementsAre(2, 3, 4));
}

}  // namespace
}  // namespace stitchjit::test
