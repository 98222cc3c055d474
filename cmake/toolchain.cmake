# Compiler settings, and the function that makes a core folder a target.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(STITCHJIT_CCACHE ccache)
if(STITCHJIT_CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${STITCHJIT_CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${STITCHJIT_CCACHE})
endif()

# The reference evaluator must round after every op, as generated code does.
add_compile_options(-Wall -Wextra -ffp-contract=off -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside Abseil's inlined vectors and std::string, where they are false.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-maybe-uninitialized$<SEMICOLON>-Wno-restrict>)
else()
  # Clang reports one inside libstdc++ 12's stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
  # A sanitizer keeps Clang from vectorising and unrolling loops as their pragmas ask.
  add_compile_options(-Wno-pass-failed)
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:--build-id=sha1)

if(STITCHJIT_SANITIZE)
  add_compile_options(-fsanitize=${STITCHJIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${STITCHJIT_SANITIZE})
  # That check reads a tag before each function that is called, and generated code has none.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()

# stitchjit_optimize_for_size(PATTERN...): for files that mostly call other ops, or that run once
# for a whole program. Inlining would only make them large, and the small runtime has a size limit.
function(stitchjit_optimize_for_size)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-Os>)
endfunction()

# Without SOURCES, a layer is every .cc file under the current folder.
function(stitchjit_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "SOURCES;USES")
  if(NOT LAYER_SOURCES)
    file(GLOB_RECURSE LAYER_SOURCES CONFIGURE_DEPENDS *.cc)
  endif()
  add_library(stitchjit_${name} STATIC ${LAYER_SOURCES})
  target_include_directories(stitchjit_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(stitchjit_${name} PUBLIC ${LAYER_USES})
endfunction()
