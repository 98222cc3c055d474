stitchjit_layer(formats
  SOURCES backings.cc checkpoint.cc dlpack.cc files.cc json.cc minifloats.cc npy.cc safetensors.cc
          snapshot.cc
  USES stitchjit_capture)
target_link_libraries(stitchjit_formats PRIVATE nlohmann_json::nlohmann_json)
stitchjit_optimize_for_size(checkpoint.cc json.cc safetensors.cc snapshot.cc)

add_subdirectory(export)
add_subdirectory(onnx)
