stitchjit_layer(devices
  SOURCES allocator.cc device.cc failures.cc host_callbacks.cc lifecycle.cc plan.cc replay.cc
          stream.cc telemetry.cc
          cpu/cpu_device.cc cpu/thread_pool.cc cpu/tiling.cc cpu/topology.cc
  USES stitchjit_ir TBB::tbb Threads::Threads)
