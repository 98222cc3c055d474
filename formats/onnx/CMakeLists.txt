# The operators are apart from the reader, for programs that come from elsewhere.
stitchjit_layer(onnx_operators
  SOURCES operators.cc ops/attention.cc ops/control.cc ops/dtypes.cc ops/elementwise.cc
          ops/float16.cc ops/images.cc ops/indexing.cc ops/integers.cc ops/known.cc ops/layers.cc
          ops/operation.cc ops/quantization.cc ops/random.cc ops/recurrent.cc ops/reductions.cc
          ops/shapes.cc ops/signals.cc ops/windows.cc
  USES stitchjit_capture)
stitchjit_optimize_for_size(*.cc)

if(STITCHJIT_PROTOZERO)
  stitchjit_layer(onnx_reader
    SOURCES node_order.cc outline.cc proto.cc reader.cc source.cc
    USES stitchjit_formats stitchjit_onnx_operators)
  target_include_directories(stitchjit_onnx_reader SYSTEM PRIVATE ${STITCHJIT_PROTOZERO})
else()
  stitchjit_layer(onnx_reader SOURCES no_reader.cc USES stitchjit_onnx_operators)
endif()
