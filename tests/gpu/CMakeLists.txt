# What can be proved of the GPU back ends without a GPU. Nothing here is installed.

file(GLOB cuda LIST_DIRECTORIES true ${STITCHJIT_VENDOR_PACKAGES}/nvidia/cu1[3-9])
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${cuda}/include)
add_library(hip_headers INTERFACE)
target_include_directories(hip_headers SYSTEM INTERFACE
  ${STITCHJIT_VENDOR_PACKAGES}/triton/backends/amd/include)
target_compile_definitions(hip_headers INTERFACE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)

add_library(vendor_symbols OBJECT hip_symbols.cc symbols.cc)
target_compile_definitions(vendor_symbols PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(vendor_symbols PRIVATE stitchjit_devices cuda_headers hip_headers)

# fake_library(TARGET FILE_NAME VERSION SOURCE...)
set(fakes ${CMAKE_CURRENT_BINARY_DIR}/fakes)
function(fake_library target name version)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${fakes}
    CXX_VISIBILITY_PRESET default)
endfunction()

fake_library(fake_machine fake_machine 1 fakes/machine.cc)
fake_library(fake_cuda cuda 1 fakes/cuda.cc ptx/arithmetic.cc ptx/interpreter.cc ptx/parser.cc)
fake_library(fake_cublas cublas 13 fakes/cublas.cc)
fake_library(fake_hip amdhip64 7 fakes/hip.cc)
target_link_libraries(fake_cuda PUBLIC fake_machine cuda_headers PRIVATE stitchjit_ir)
target_link_libraries(fake_cublas PRIVATE fake_cuda)
target_link_libraries(fake_hip PRIVATE fake_machine hip_headers)

find_package(OpenCL REQUIRED)
add_executable(stitchjit_driver_tests
  cublas_test.cc custom_test.cc dlpack_test.cc drivers_test.cc interpreter_test.cc)
test_settings(stitchjit_driver_tests)
target_compile_definitions(stitchjit_driver_tests PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(stitchjit_driver_tests PRIVATE
  test_support stitchjit::stitchjit fake_cuda OpenCL::OpenCL)
add_dependencies(stitchjit_driver_tests fake_cublas fake_hip vendor_symbols)

add_executable(stitchjit_toolchain_tests toolchains_test.cc ${PROJECT_SOURCE_DIR}/bench/gpu/workloads.cc)
test_settings(stitchjit_toolchain_tests)
stitchjit_stand_ins(stitchjit_toolchain_tests ${STITCHJIT_LLVM_TARGETS})
target_compile_definitions(stitchjit_toolchain_tests PRIVATE STITCHJIT_PTXAS="${cuda}/bin/ptxas")
target_link_libraries(stitchjit_toolchain_tests PRIVATE
  conformance_suite test_support stitchjit_bindings_c stitchjit_with_compiler)

# gpu_test(NAME SHARDS ENVIRONMENT COMMAND...)
function(gpu_test name shards environment)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME Gpu.${name}.${shard} COMMAND ${ARGN} --gtest_brief=1)
    set_tests_properties(Gpu.${name}.${shard} PROPERTIES LABELS gpu TIMEOUT 3000 ENVIRONMENT
      "${hermetic};GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};${environment}")
  endforeach()
endfunction()

set(faked LD_LIBRARY_PATH=${fakes})
# PoCL takes a second for each kernel, so it gets second derivatives and Fourier transforms only in
# the full suite.
set(pocl "STITCHJIT_DEVICE=opencl:0;POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl")
gpu_test(OpenCl 4 "${pocl}" stitchjit_conformance --gtest_filter=-*DifferentiatedAgain*:Fourier.*)
gpu_test(OpenClSlow 2 "${pocl}" stitchjit_conformance --gtest_filter=*DifferentiatedAgain*:Fourier.*)
gpu_test(OpenClSlowDemo 1 "${pocl}" bash ${PROJECT_SOURCE_DIR}/tests/examples/demo.sh learns
         $<TARGET_FILE:train_text>)
set_tests_properties(Gpu.OpenClSlowDemo.1 PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
gpu_test(Toolchains 2 "" stitchjit_toolchain_tests)
gpu_test(Cuda 2 "${faked};STITCHJIT_DEVICE=cuda:0" stitchjit_conformance)
gpu_test(CudaSm90 1 "${faked};STITCHJIT_DEVICE=cuda:1" stitchjit_conformance --gtest_filter=Conformance/*)
gpu_test(WarpsOf64 1 "${faked};STITCHJIT_DEVICE=cuda:2" stitchjit_conformance
         --gtest_filter=Schedules.*Row*:Fusion.*:Conformance/*)
gpu_test(Drivers 1 "${faked}" stitchjit_driver_tests)
