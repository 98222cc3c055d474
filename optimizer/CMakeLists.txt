stitchjit_layer(optimizer USES stitchjit_ir absl::str_format)
