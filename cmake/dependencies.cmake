# Finds a library, or says which package provides it.
macro(stitchjit_require name debian conda)
  find_package(${name} ${ARGN} CONFIG QUIET HINTS /usr/lib/llvm-22/lib/cmake/llvm)
  if(NOT ${name}_FOUND)
    list(APPEND missing_names "${name} ${ARGN}")
    list(APPEND missing_debian ${debian})
    list(APPEND missing_conda ${conda})
  endif()
endmacro()

find_package(Threads REQUIRED)
stitchjit_require(LLVM "llvm-22-dev;libpolly-22-dev;zlib1g-dev;libzstd-dev" llvmdev=22.1 22.1)
stitchjit_require(absl libabsl-dev libabseil)
stitchjit_require(TBB libtbb-dev tbb-devel)
stitchjit_require(nlohmann_json nlohmann-json3-dev nlohmann_json)
if(missing_names)
  list(TRANSFORM missing_names STRIP)
  list(JOIN missing_names ", " missing_names)
  list(JOIN missing_debian " " missing_debian)
  list(JOIN missing_conda " " missing_conda)
  message(FATAL_ERROR
    "Building stitchjit needs ${missing_names}. Run one of these, then build again:\n"
    "  sudo apt-get install ${missing_debian}\n"
    "  conda install -c conda-forge ${missing_conda}\n")
endif()

# LLVM is linked statically and hidden, so that a host's own copy never meets ours.
llvm_map_components_to_libnames(STITCHJIT_LLVM_LIBRARIES orcjit transformutils native)

# lld links it ten times as fast as GNU ld.
find_program(STITCHJIT_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(STITCHJIT_LLD)
  add_link_options(-B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
endif()
