find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22/lib/cmake/llvm)

# LLVM is linked statically and hidden, so that a host's own copy never meets ours.
llvm_map_components_to_libnames(STITCHJIT_LLVM_LIBRARIES orcjit transformutils native)

# lld links it ten times as fast as GNU ld.
find_program(STITCHJIT_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(STITCHJIT_LLD)
  add_link_options(-B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
endif()
