find_package(benchmark CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
include_directories(${PROJECT_SOURCE_DIR})

add_executable(stitchjit_bench kernels.cc overhead.cc support.cc)
target_link_libraries(stitchjit_bench PRIVATE
  stitchjit::stitchjit benchmark::benchmark_main PkgConfig::OPENBLAS TBB::tbb)

add_executable(stitchjit_planning_bench planning.cc support.cc)
target_link_libraries(stitchjit_planning_bench PRIVATE stitchjit::stitchjit benchmark::benchmark TBB::tbb)

add_executable(stitchjit_gpu_bench gpu/main.cc gpu/workloads.cc)
target_link_libraries(stitchjit_gpu_bench PRIVATE stitchjit::stitchjit)
target_compile_options(stitchjit_gpu_bench PRIVATE -Wno-missing-field-initializers)
