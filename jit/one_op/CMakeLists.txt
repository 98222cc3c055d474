# The compiler is built first, and then compiles the one-op kernels that the library carries.
add_executable(stitchjit_one_op_generator generator.cc structures.cc)
target_link_libraries(stitchjit_one_op_generator PRIVATE stitchjit_jit)
set_target_properties(stitchjit_one_op_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
stitchjit_stand_ins(stitchjit_one_op_generator ${STITCHJIT_LLVM_TARGETS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(targets x86-64-v3 x86-64-v4)
else()
  set(targets aarch64)
endif()
foreach(target IN LISTS targets)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${target}.bin)
  add_custom_command(OUTPUT ${image} COMMAND stitchjit_one_op_generator ${target} ${image}
                     DEPENDS stitchjit_one_op_generator)
  list(APPEND images ${image})
endforeach()

stitchjit_layer(one_op_images SOURCES images.cc ${images} USES stitchjit_devices)
set_source_files_properties(images.cc PROPERTIES OBJECT_DEPENDS "${images}")
target_compile_definitions(stitchjit_one_op_images PRIVATE STITCHJIT_IMAGE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
# ccache does not see that the images have changed.
set_target_properties(stitchjit_one_op_images PROPERTIES CXX_COMPILER_LAUNCHER "")
