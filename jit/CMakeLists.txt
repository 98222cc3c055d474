# The only files that see LLVM's headers, which are slow to compile.
set(llvm_sources backend/targets.cc cache/disk_cache.cc native/compiler.cc native/dialect.cc
                 native/linker.cc native/loader.cc native/render.cc native/setup.cc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX /one_op/[^/]*$)
stitchjit_layer(jit SOURCES ${sources} USES stitchjit_devices stitchjit_optimizer absl::cleanup)
target_link_libraries(stitchjit_jit PRIVATE ${STITCHJIT_LLVM_LIBRARIES})
set_source_files_properties(${llvm_sources} PROPERTIES COMPILE_OPTIONS "-isystem;${LLVM_INCLUDE_DIR}")

add_subdirectory(one_op)
