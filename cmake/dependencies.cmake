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
stitchjit_require(LLVM "llvm-22-dev;liblld-22-dev;libpolly-22-dev;zlib1g-dev;libzstd-dev"
                  "llvmdev=22.1;lld=22.1" 22.1)
stitchjit_require(absl libabsl-dev libabseil)
stitchjit_require(TBB libtbb-dev tbb-devel)
stitchjit_require(nlohmann_json nlohmann-json3-dev nlohmann_json)
find_path(STITCHJIT_XXHASH xxhash.h)
if(NOT STITCHJIT_XXHASH)
  list(APPEND missing_names xxHash)
  list(APPEND missing_debian libxxhash-dev)
  list(APPEND missing_conda xxhash)
endif()
# Debian's static reference builds go into the library, and use our own BLAS; see docs/linalg.md.
find_library(STITCHJIT_LAPACK NAMES liblapack_pic.a lapack)
find_library(STITCHJIT_BLAS NAMES libblas.a blas PATH_SUFFIXES blas)
if(NOT STITCHJIT_LAPACK OR NOT STITCHJIT_BLAS)
  list(APPEND missing_names LAPACK)
  list(APPEND missing_debian liblapack-dev libblas-dev)
  list(APPEND missing_conda liblapack libblas)
endif()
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

# Only the ONNX reader needs it, and conda-forge lacks it, so the rest builds without.
find_path(STITCHJIT_PROTOZERO protozero/pbf_reader.hpp)
if(NOT STITCHJIT_PROTOZERO)
  message(WARNING "This build will not read ONNX. For that, run: sudo apt-get install libprotozero-dev")
endif()

# LLVM is linked statically and hidden, so that a host's own copy never meets ours.
set(STITCHJIT_LLVM_TARGETS ${LLVM_NATIVE_ARCH} NVPTX AMDGPU)
llvm_map_components_to_libnames(STITCHJIT_LLVM_LIBRARIES
  orcjit transformutils lto dtlto option passes ${STITCHJIT_LLVM_TARGETS})

# lld links code objects for AMD. Its own CMake targets would bring in the shared LLVM.
foreach(part Common ELF)
  find_library(STITCHJIT_LLD_${part} liblld${part}.a HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
  if(NOT STITCHJIT_LLD_${part})
    message(FATAL_ERROR
      "Building stitchjit needs lld's libraries. Run one of these, then build again:\n"
      "  sudo apt-get install liblld-22-dev\n  conda install -c conda-forge lld=22.1\n")
  endif()
  list(PREPEND STITCHJIT_LLVM_LIBRARIES ${STITCHJIT_LLD_${part}})
endforeach()

# stitchjit_stand_ins(TARGET LLVM_TARGET...): lld sets up every one of LLVM's targets, for an
# optimization that we never ask of it. All but those named get empty functions, and so stay out.
function(stitchjit_stand_ins target)
  set(text "")
  foreach(name IN LISTS LLVM_TARGETS_TO_BUILD)
    if(NOT name IN_LIST ARGN)
      foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
        string(APPEND text "extern \"C\" void LLVMInitialize${name}${part}() {}\n")
      endforeach()
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${target}_stand_ins.cc CONTENT "${text}")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}_stand_ins.cc)
endfunction()

# lld links it ten times as fast as GNU ld.
find_program(STITCHJIT_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(STITCHJIT_LLD)
  add_link_options(-B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld)
endif()
