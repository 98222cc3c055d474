# The only files that see LLVM's headers, which are slow to compile.
set(llvm_sources cpu/target.cc disk_cache.cc native/compiler.cc native/dialect.cc native/linker.cc
                 native/loader.cc native/render.cc native/setup.cc)

stitchjit_layer(jit
  SOURCES assemble.cc backend.cc chain_site.cc elements.cc elementwise.cc evaluator.cc
          export_backend.cc kernel_cache.cc planner.cc shuffles.cc site.cc
          cpu/column_folds.cc cpu/fetcher.cc cpu/lower.cc cpu/matmul.cc cpu/quads.cc cpu/row.cc cpu/sort.cc
          cpu/staging.cc
          loop/builder.cc loop/function.cc loop/scalarize.cc
          math/algebraic.cc math/exponential.cc math/logarithm.cc math/support.cc
          math/trigonometric.cc
          opencl/render.cc
          simt/combines.cc simt/lower.cc simt/matmul.cc simt/rows.cc simt/scan.cc simt/sort.cc
          simt/target.cc simt/threads.cc simt/tiles.cc
          ${llvm_sources}
  USES stitchjit_devices stitchjit_optimizer absl::cleanup)
target_link_libraries(stitchjit_jit PRIVATE ${STITCHJIT_LLVM_LIBRARIES})
set_source_files_properties(${llvm_sources} PROPERTIES COMPILE_OPTIONS "-isystem;${LLVM_INCLUDE_DIR}")
