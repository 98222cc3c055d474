stitchjit_layer(export
  SOURCES container.cc coverage.cc ranges.cc reader.cc stored_plans.cc stored_program.cc writer.cc
          ${CMAKE_CURRENT_BINARY_DIR}/source_digest.cc
  USES stitchjit_formats)
target_include_directories(stitchjit_export SYSTEM PRIVATE ${STITCHJIT_XXHASH})
stitchjit_optimize_for_size(coverage.cc ranges.cc reader.cc stored_*.cc writer.cc)

# An export's plans suit a library that records, signs and replays as its writer did.
set(patterns ${PROJECT_SOURCE_DIR}/schema/*.py)
foreach(folder ir devices capture formats/export formats/onnx/ops bindings_c)
  list(APPEND patterns ${PROJECT_SOURCE_DIR}/${folder}/*.cc ${PROJECT_SOURCE_DIR}/${folder}/*.h)
endforeach()
file(GLOB_RECURSE digested CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT source_digest.cc VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${digested}" -DOUTPUT=source_digest.cc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/source_digest.cmake
  DEPENDS source_digest.cmake ${digested} COMMENT "Hashing the sources that exports depend on")
