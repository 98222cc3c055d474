stitchjit_layer(devices
  SOURCES allocator.cc device.cc failures.cc host_callbacks.cc lifecycle.cc plan.cc replay.cc
          stream.cc telemetry.cc
          cpu/bands.cc cpu/cpu_device.cc cpu/launcher.cc cpu/packed_weights.cc cpu/team.cc
          cpu/thread_pool.cc cpu/tiling.cc cpu/topology.cc
  USES stitchjit_ir TBB::tbb Threads::Threads)
# See lifecycle.cc.
target_link_options(stitchjit_devices INTERFACE LINKER:--wrap=__cxa_atexit)
