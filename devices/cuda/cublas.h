// Large matmuls through cuBLAS, where the machine has it.
#pragma once

#include <string>

#include "devices/device.h"
#include "devices/gpu/vendor_library.h"

namespace stitchjit::devices::cuda {

template <typename T>
using Gemm = int(void* handle, int, int, int m, int n, int k, const T* alpha, const T* a, int,
                 int64_t, const T* b, int, int64_t, const T* beta, T* c, int, int64_t, int batch);

// clang-format off
#define STITCHJIT_CUBLAS_API(X)                                     \
  X(create,       cublasCreate_v2,           int(void**))           \
  X(destroy,      cublasDestroy_v2,          int(void*))            \
  X(set_stream,   cublasSetStream_v2,        int(void*, void*))     \
  X(set_math,     cublasSetMathMode,         int(void*, int))       \
  X(multiply_f32, cublasSgemmStridedBatched, Gemm<float>)           \
  X(multiply_f64, cublasDgemmStridedBatched, Gemm<double>)
// clang-format on

// The routine kLibraryMatmul. Open it and destroy it with its device current.
class Cublas final : public Routine {
 public:
  static constexpr int kAllocationFailed = 3;
  static constexpr int kPlain = 0, kTransposed = 1;
  static constexpr int kDefaultMath = 0, kTf32Math = 3;

  struct Host {
    std::string device;
    int capability, driver_version;  // As in 80 and 12040.
    void* stream;
    bool tf32;
  };

  // Null if the machine has no cuBLAS that works on the device. Throws kMemory if the device is too
  // full to tell.
  static std::unique_ptr<Cublas> Open(const Host& host);

  // Multiplies [batch, rows, depth] by [batch, depth, columns], in f32 or f64. In each operand, one
  // of the last two axes has a stride of 1. The result is dense.
  void Run(Device& device, absl::Span<const RoutineArray> operands,
           absl::Span<const RoutineArray> results) const override;

 private:
  explicit Cublas(const Host& host);
  void Check(int status) const;

  std::string device_;
  const gpu::VendorLibrary library;
  STITCHJIT_CUBLAS_API(STITCHJIT_DECLARE_SYMBOL)
  std::shared_ptr<void> handle_;
};

}  // namespace stitchjit::devices::cuda
