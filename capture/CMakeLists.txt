stitchjit_layer(capture USES stitchjit_devices stitchjit_schema)

# The files that record one op are compiled as one, so that the calls between them are inlined.
set_target_properties(stitchjit_capture PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(context.cc sync/cuts.cc handles/handle.cc nodes/node.cc record/record.cc ops/elementwise.cc
                            PROPERTIES UNITY_GROUP recording)
set_source_files_properties(handles/aliasing.cc ops/index_map.cc handles/storage.cc handles/view.cc
                            handles/direct_access.cc PROPERTIES UNITY_GROUP aliases)
set_source_files_properties(ops/axes.cc ops/indexing.cc ops/subscripts.cc ops/views.cc
                            PROPERTIES UNITY_GROUP views)
target_compile_options(stitchjit_capture PRIVATE $<$<CONFIG:Release>:-O3>)
stitchjit_optimize_for_size(
  distributed/*.cc host/device_sharing.cc loops/*.cc ops/arranging.cc ops/complex/math.cc ops/contractions.cc ops/fft/composed.cc
  ops/fft/reference.cc ops/linalg/*.cc ops/math.cc ops/nn/*.cc ops/samplers.cc ops/segments.cc
  ops/signals.cc ops/sorting.cc ops/trigamma.cc places.cc program/*.cc settings.cc training/*.cc)
