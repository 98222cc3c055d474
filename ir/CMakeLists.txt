stitchjit_layer(ir USES absl::flat_hash_set absl::hash absl::inlined_vector absl::str_format absl::strings)
