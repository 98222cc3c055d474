#include "devices/cuda/cublas.h"

#include <vector>

#include "devices/lifecycle.h"
#include "ir/error.h"

namespace stitchjit::devices::cuda {
namespace {

// A library loads on any machine, but runs only on a driver of its own major version or later, and
// version 13 has no code for GPUs before 7.5.
std::vector<const char*> FilesFor(const Cublas::Host& host) {
  std::vector<const char*> files;
  if (host.driver_version >= 13000 && host.capability >= 75) files.push_back("libcublas.so.13");
  if (host.driver_version >= 12000) files.push_back("libcublas.so.12");
  files.push_back("libcublas.so.11");
  return files;
}

// cuBLAS is column-major, so it is asked for the transpose: right by left. The plan's guards keep
// the sizes within an int.
template <typename T>
int Multiply(Gemm<T>* gemm, void* handle, const RoutineArray& left, const RoutineArray& right,
             std::byte* result) {
  const T one = 1;
  const T zero = 0;
  const auto size = [](const RoutineArray& x, int axis) {
    return static_cast<int>(x.axes[axis].size);
  };
  const auto op = [](const RoutineArray& x) {
    return x.axes[2].stride == 1 ? Cublas::kPlain : Cublas::kTransposed;
  };
  const auto leading = [&](const RoutineArray& x) {
    return static_cast<int>(x.axes[op(x) == Cublas::kPlain ? 1 : 2].stride);
  };
  const int rows = size(left, 1), columns = size(right, 2);
  return gemm(handle, op(right), op(left), columns, rows, size(left, 2), &one,
              reinterpret_cast<const T*>(right.data), leading(right), right.axes[0].stride,
              reinterpret_cast<const T*>(left.data), leading(left), left.axes[0].stride, &zero,
              reinterpret_cast<T*>(result), columns, int64_t{rows} * columns, size(left, 0));
}

}  // namespace

// A shortage of memory is temporary, and giving up on cuBLAS because of it would change results.
std::unique_ptr<Cublas> Cublas::Open(const Host& host) {
  try {
    return std::unique_ptr<Cublas>(new Cublas(host));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kMemory) throw;
    return nullptr;
  }
}

Cublas::Cublas(const Host& host) : device_(host.device), library(FilesFor(host)) {
  STITCHJIT_CUBLAS_API(STITCHJIT_BIND_SYMBOL);
  void* handle = nullptr;
  Check(create(&handle));
  handle_.reset(handle, destroy);
  FinishWorkAtExit();  // Before the exit handlers that cuBLAS has just registered.
  Check(set_stream(handle, host.stream));
  Check(set_math(handle, host.tf32 ? kTf32Math : kDefaultMath));
}

void Cublas::Run(Device& device, absl::Span<const RoutineArray> operands,
                 absl::Span<const RoutineArray> results) const {
  const auto with = [&](auto* gemm) {
    Check(Multiply(gemm, handle_.get(), operands[0], operands[1], results[0].data));
  };
  device.driver()->WithWorkQueue([&](void*) {
    device.driver()->WithRoom(
        [&] { results[0].dtype == ir::DType::kF32 ? with(multiply_f32) : with(multiply_f64); });
  });
  ++device.telemetry().matmuls_run;
}

void Cublas::Check(int status) const {
  if (status == 0) return;
  Fail(status == kAllocationFailed ? ErrorCode::kMemory : ErrorCode::kDevice, "cuBLAS failed on ",
       device_, status == kAllocationFailed ? ", out of memory," : "", " with status ", status,
       "; STITCHJIT_CUBLAS=off does without it");
}

}  // namespace stitchjit::devices::cuda
