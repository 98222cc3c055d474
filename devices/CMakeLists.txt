stitchjit_layer(devices USES stitchjit_ir TBB::tbb Threads::Threads ${CMAKE_DL_LIBS}
                ${STITCHJIT_LAPACK} ${STITCHJIT_BLAS})
target_include_directories(stitchjit_devices SYSTEM PRIVATE ${STITCHJIT_XXHASH})
file(GLOB_RECURSE algorithms CONFIGURE_DEPENDS cpu/algorithms/*.cc)
set_source_files_properties(collective/reduce.cc ${algorithms} PROPERTIES COMPILE_OPTIONS
                            "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math")
# The BLAS may fuse multiply-adds. The small systems round as they do when they are recorded.
file(GLOB linalg CONFIGURE_DEPENDS cpu/linalg/*.cc)
set_source_files_properties(${linalg} PROPERTIES COMPILE_OPTIONS
  "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math;-ffp-contract=fast;-fcx-fortran-rules")
set_property(SOURCE cpu/linalg/small_stacks.cc APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off -fno-math-errno -Wno-psabi)
set_source_files_properties(one_op/copy.cc PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
# These run as fast at -O2, and are then half the size.
set_property(
  SOURCE collective/reduce.cc cpu/algorithms/lines.cc cpu/algorithms/partition.cc
         cpu/algorithms/random.cc cpu/algorithms/samplers.cc cpu/algorithms/fft/plans.cc
         cpu/linalg/factorizations.cc
  APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2> -ftree-vectorize)
stitchjit_optimize_for_size(collective/job.cc collective/mpi.cc collective/protocol.cc opencl/*.cc)

# The library finds the plug-in beside itself, and is the same with or without it.
find_package(MPI COMPONENTS C QUIET)
if(MPI_C_FOUND)
  add_library(stitchjit_mpi MODULE collective/mpi_plugin.c)
  target_link_libraries(stitchjit_mpi PRIVATE MPI::MPI_C)
endif()

# See lifecycle.cc.
target_link_options(stitchjit_devices INTERFACE LINKER:--wrap=__cxa_atexit)
