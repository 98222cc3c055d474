cmake_minimum_required(VERSION 3.25)
project(stitchjit VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A trace JIT for tensors")

option(STITCHJIT_BUILD_TESTS "Build the tests" OFF)
option(STITCHJIT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(STITCHJIT_BUILD_PYTHON "Build the Python package" OFF)
option(STITCHJIT_BUILD_EXAMPLES "Build the examples" ON)
set(STITCHJIT_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# Each folder is one target, and may use only those before it.
add_subdirectory(ir)
add_subdirectory(devices)
add_subdirectory(capture)
add_subdirectory(optimizer)
add_subdirectory(jit)
add_subdirectory(formats)
add_subdirectory(bindings_c)

include(cmake/install.cmake)

if(STITCHJIT_BUILD_PYTHON)
  add_subdirectory(bindings_python)
endif()
if(STITCHJIT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(STITCHJIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(STITCHJIT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
