stitchjit_layer(ir
  SOURCES dtype.cc error.cc estimate.cc graph.cc op.cc polynomial.cc reference.cc
          reference_scalar.cc scalar.cc shape.cc text.cc
  USES absl::flat_hash_set absl::hash absl::inlined_vector absl::str_format absl::strings)
