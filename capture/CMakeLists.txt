stitchjit_layer(capture
  SOURCES aliasing.cc autodiff.cc buckets.cc context.cc custom_gradient.cc cuts.cc derivatives.cc from_host.cc
          group.cc handle.cc held.cc host_view.cc index_map.cc layout.cc location.cc node.cc optimizers.cc
          places.cc plan_cache.cc record.cc settings.cc shared_memory.cc sharing.cc storage.cc strides.cc sync.cc
          to_host.cc trace.cc view.cc
          ops/arranging.cc ops/axes.cc ops/collectives.cc ops/complex.cc ops/complex_math.cc
          ops/contractions.cc ops/convolution.cc ops/custom.cc ops/windows.cc
          ops/creation.cc ops/elementwise.cc ops/image.cc ops/indexing.cc ops/nn.cc ops/placement.cc
          ops/random.cc ops/reductions.cc ops/sorting.cc ops/subscripts.cc ops/views.cc
          program/builder.cc program/builtins.cc program/code.cc program/folding.cc program/frame.cc
          program/isolated_run.cc program/program.cc program/value.cc
  USES stitchjit_devices)

# The files that record one op are compiled as one, so that the calls between them are inlined.
set_target_properties(stitchjit_capture PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(context.cc cuts.cc handle.cc node.cc record.cc ops/elementwise.cc
                            PROPERTIES UNITY_GROUP recording)
set_source_files_properties(aliasing.cc index_map.cc storage.cc view.cc PROPERTIES UNITY_GROUP aliases)
set_source_files_properties(ops/axes.cc ops/indexing.cc ops/subscripts.cc ops/views.cc
                            PROPERTIES UNITY_GROUP views)
target_compile_options(stitchjit_capture PRIVATE $<$<CONFIG:Release>:-O3>)
