// The functions and numbers of OpenCL 1.2 that we use, through its loader.
#pragma once

#include <cstddef>
#include <cstdint>

#include "devices/gpu/vendor_library.h"
#include "devices/gpu_driver.h"

namespace stitchjit::devices::opencl {

// Each call that queues work ends with the events to wait for, and one to return.
template <typename... Arguments>
using Queueing = int(void* queue, Arguments..., unsigned, void* const*, void**);

// clang-format off
#define STITCHJIT_OPENCL_API(X)                                                                    \
  X(platforms,       clGetPlatformIDs,      int(unsigned, void**, unsigned*))                      \
  X(devices,         clGetDeviceIDs,        int(void*, uint64_t, unsigned, void**, unsigned*))     \
  X(device_info,     clGetDeviceInfo,       int(void*, unsigned, size_t, void*, size_t*))          \
  X(create_context,  clCreateContext,       void*(void*, unsigned, void**, void*, void*, int*))    \
  X(release_context, clReleaseContext,      int(void*))                                            \
  X(create_queue,    clCreateCommandQueue,  void*(void*, void*, uint64_t, int*))                   \
  X(release_queue,   clReleaseCommandQueue, int(void*))                                            \
  X(flush,           clFlush,               int(void*))                                            \
  X(finish,          clFinish,              int(void*))                                            \
  X(create_buffer,   clCreateBuffer,        void*(void*, uint64_t, size_t, void*, int*))           \
  X(release_buffer,  clReleaseMemObject,    int(void*))                                            \
  X(map,             clEnqueueMapBuffer,    void*(void*, void*, unsigned, uint64_t, size_t,        \
                                                  size_t, unsigned, void*, void*, int*))           \
  X(unmap,           clEnqueueUnmapMemObject, Queueing<void*, void*>)                              \
  X(write,           clEnqueueWriteBuffer,  Queueing<void*, unsigned, size_t, size_t, const void*>)\
  X(read,            clEnqueueReadBuffer,   Queueing<void*, unsigned, size_t, size_t, void*>)      \
  X(copy,            clEnqueueCopyBuffer,   Queueing<void*, void*, size_t, size_t, size_t>)        \
  X(fill,            clEnqueueFillBuffer,   Queueing<void*, const void*, size_t, size_t, size_t>)  \
  X(launch,          clEnqueueNDRangeKernel, Queueing<void*, unsigned, void*, size_t*, size_t*>)   \
  X(mark,            clEnqueueMarkerWithWaitList, Queueing<>)                                      \
  X(wait,            clWaitForEvents,       int(unsigned, void* const*))                           \
  X(release_event,   clReleaseEvent,        int(void*))                                            \
  X(create_program,  clCreateProgramWithSource, void*(void*, unsigned, const char**, void*, int*)) \
  X(build,           clBuildProgram,        int(void*, unsigned, void**, const char*, void*, void*)) \
  X(build_info,      clGetProgramBuildInfo, int(void*, void*, unsigned, size_t, void*, size_t*))   \
  X(release_program, clReleaseProgram,      int(void*))                                            \
  X(create_kernel,   clCreateKernel,        void*(void*, const char*, int*))                       \
  X(set_argument,    clSetKernelArg,        int(void*, unsigned, size_t, const void*))             \
  X(release_kernel,  clReleaseKernel,       int(void*))

#define STITCHJIT_OPENCL_CONSTANTS(X)                                  \
  X(kNoDevice,          CL_DEVICE_NOT_FOUND,                 -1)       \
  X(kAllocationFailed,  CL_MEM_OBJECT_ALLOCATION_FAILURE,    -4)       \
  X(kOutOfResources,    CL_OUT_OF_RESOURCES,                 -5)       \
  X(kOutOfHostMemory,   CL_OUT_OF_HOST_MEMORY,               -6)       \
  X(kBufferTooLarge,    CL_INVALID_BUFFER_SIZE,              -61)      \
  X(kNoPlatform,        CL_PLATFORM_NOT_FOUND_KHR,           -1001)    \
  X(kAnyType,           CL_DEVICE_TYPE_ALL,                  0xFFFFFFFF) \
  X(kMaxGroupSize,      CL_DEVICE_MAX_WORK_GROUP_SIZE,       0x1004)   \
  X(kMaxParameterBytes, CL_DEVICE_MAX_PARAMETER_SIZE,        0x1017)   \
  X(kFloatConfig,       CL_DEVICE_SINGLE_FP_CONFIG,          0x101B)   \
  X(kMemoryBytes,       CL_DEVICE_GLOBAL_MEM_SIZE,           0x101F)   \
  X(kName,              CL_DEVICE_NAME,                      0x102B)   \
  X(kVersion,           CL_DEVICE_VERSION,                   0x102F)   \
  X(kDoubleConfig,      CL_DEVICE_DOUBLE_FP_CONFIG,          0x1032)   \
  X(kBuildLog,          CL_PROGRAM_BUILD_LOG,                0x1183)   \
  X(kSubnormals,        CL_FP_DENORM,                        1)        \
  X(kRoundsDivision,    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128)      \
  X(kReadWrite,         CL_MEM_READ_WRITE,                   1)        \
  X(kInHostMemory,      CL_MEM_ALLOC_HOST_PTR,               16)       \
  X(kCopyFromHost,      CL_MEM_COPY_HOST_PTR,                32)       \
  X(kMapBothWays,       CL_MAP_READ | CL_MAP_WRITE,          3)
// clang-format on

#define X(name, official, value) inline constexpr auto name = value;
STITCHJIT_OPENCL_CONSTANTS(X)
#undef X

struct Api {
  Api() : library({"libOpenCL.so.1"}) { STITCHJIT_OPENCL_API(STITCHJIT_BIND_SYMBOL); }

  const gpu::VendorLibrary library;
  STITCHJIT_OPENCL_API(STITCHJIT_DECLARE_SYMBOL)
};

// Throws kDevice if there is no loader, or if a parent process loaded it.
const Api& Cl();

// Throws unless the status is success.
void Check(int status, const std::string& who, const char* action);
std::shared_ptr<gpu::Driver> CreateDriver(void* device, gpu::Description description);

}  // namespace stitchjit::devices::opencl
