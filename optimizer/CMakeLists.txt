stitchjit_layer(optimizer USES stitchjit_ir)
