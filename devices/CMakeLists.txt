stitchjit_layer(devices
  SOURCES allocator.cc check.cc device.cc failures.cc headroom.cc host_callbacks.cc lifecycle.cc
          plan.cc replay.cc stream.cc targets.cc telemetry.cc transfer.cc
          collective/fold.cc collective/launcher.cc collective/local.cc collective/member.cc
          collective/mpi.cc collective/muster.cc collective/protocol.cc
          cpu/bands.cc cpu/cpu_device.cc cpu/launcher.cc cpu/objects.cc cpu/packed_weights.cc cpu/team.cc
          cpu/thread_pool.cc cpu/tiling.cc cpu/topology.cc
          gpu/driver.cc gpu/gpu_device.cc gpu/staging.cc gpu/stream_api.cc gpu/vendor_library.cc
          cuda/cublas.cc cuda/cuda.cc hip/hip.cc opencl/driver.cc opencl/opencl.cc
  USES stitchjit_ir TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(stitchjit_devices SYSTEM PRIVATE ${STITCHJIT_XXHASH})
set_source_files_properties(collective/fold.cc PROPERTIES COMPILE_OPTIONS
                            "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math")

# The library finds the plug-in beside itself, and is the same with or without it.
find_package(MPI COMPONENTS C QUIET)
if(MPI_C_FOUND)
  add_library(stitchjit_mpi MODULE collective/mpi_plugin.c)
  target_link_libraries(stitchjit_mpi PRIVATE MPI::MPI_C)
endif()

# See lifecycle.cc.
target_link_options(stitchjit_devices INTERFACE LINKER:--wrap=__cxa_atexit)
