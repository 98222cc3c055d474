// Compiles only if our tables of functions and numbers agree with the vendors' headers.

#include "tests/gpu/symbols.h"

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <cublas_v2.h>
#include <cuda.h>

#include <cstddef>

#include "devices/cuda/cublas.h"
#include "devices/cuda/cuda.h"
#include "devices/gpu/stream_api.h"
#include "devices/opencl/api.h"

namespace stitchjit::devices {

#define X(member, cuda, hip, ...) STITCHJIT_CHECK_SYMBOL(member, cuda, __VA_ARGS__)
struct CudaStreams : gpu::StreamApi {
  STITCHJIT_STREAM_API(X)
  static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY && kNotReady == CUDA_ERROR_NOT_READY);
  static_assert(kNonBlockingStream == CU_STREAM_NON_BLOCKING);
  static_assert(kBlockingEvent == CU_EVENT_BLOCKING_SYNC &&
                kUntimedEvent == CU_EVENT_DISABLE_TIMING);
  static_assert(kParameterBuffer == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT &&
                kParameterBytes == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
};
#undef X

namespace cuda {
STITCHJIT_CUDA_API(STITCHJIT_CHECK_SYMBOL)
static_assert(kWarpSize == CU_DEVICE_ATTRIBUTE_WARP_SIZE);
static_assert(kMajorCapability == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kMinorCapability == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(kEndOfExtras == CU_LAUNCH_PARAM_END_AS_INT);

STITCHJIT_CUBLAS_API(STITCHJIT_CHECK_SYMBOL)
static_assert(Cublas::kAllocationFailed == CUBLAS_STATUS_ALLOC_FAILED);
static_assert(Cublas::kPlain == CUBLAS_OP_N && Cublas::kTransposed == CUBLAS_OP_T);
static_assert(Cublas::kDefaultMath == CUBLAS_DEFAULT_MATH &&
              Cublas::kTf32Math == CUBLAS_TF32_TENSOR_OP_MATH);
}  // namespace cuda

namespace opencl {
STITCHJIT_OPENCL_API(STITCHJIT_CHECK_SYMBOL)
#define X(name, official, value) static_assert((name) == (official));
STITCHJIT_OPENCL_CONSTANTS(X)
#undef X
}  // namespace opencl

}  // namespace stitchjit::devices
