stitchjit_layer(bindings_common USES stitchjit::stitchjit stitchjit_schema)
