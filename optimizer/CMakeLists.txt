stitchjit_layer(optimizer
  SOURCES formula.cc fuse.cc index_algebra.cc inliner.cc kernel.cc kernel_builder.cc memory.cc
          narrow_rows.cc
          optimize.cc order.cc picture.cc roots.cc schedule.cc simplify.cc statement.cc unify_sizes.cc
          versions.cc
  USES stitchjit_ir)
