# The files that are the same in every project go into the tool as text.
set(entries "")
function(embed path source)
  file(READ ${source} text)
  set(entries "${entries}{\"${path}\", R\"fixed(${text})fixed\"},\n" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()

foreach(path array.h glue/cuda.cu glue/plugin.h glue/project.cmake glue/python.h)
  embed(${path} ${CMAKE_CURRENT_SOURCE_DIR}/fixed/${path})
endforeach()
foreach(header constants.h core.h custom.h)
  embed(glue/stitchjit/${header} ${PROJECT_SOURCE_DIR}/include/stitchjit/${header})
endforeach()
file(CONFIGURE OUTPUT fixed_files.inc CONTENT "@entries@" @ONLY)

stitchjit_layer(gen SOURCES
  check.cc cpp_files.cc files.cc gen.cc lexer.cc ops.cc parser.cc plugin_file.cc python_files.cc
  revise.cc types.cc)
target_include_directories(stitchjit_gen PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(stitchjit_gen PRIVATE -O1)  # It runs for milliseconds.
