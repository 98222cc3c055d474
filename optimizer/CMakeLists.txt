stitchjit_layer(optimizer
  SOURCES arrangement.cc chains.cc formula.cc fuse.cc grid.cc index_algebra.cc inliner.cc kernel.cc
          kernel_builder.cc layouts.cc library.cc memory.cc narrow_rows.cc optimize.cc order.cc
          overlap.cc parameters.cc picture.cc quads.cc roots.cc schedule.cc simplify.cc statement.cc turning.cc
          unify_sizes.cc versions.cc writes.cc
  USES stitchjit_ir)
