stitchjit_layer(ir USES absl::flat_hash_set absl::hash absl::inlined_vector absl::strings)
stitchjit_optimize_for_size(reference/*.cc)
