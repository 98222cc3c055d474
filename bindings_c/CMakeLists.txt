# An object library, which both shared libraries link, as do the tests that reach behind them.
add_library(stitchjit_bindings_c OBJECT
  boundary.cc builder.cc context.cc custom_calls.cc custom_gradients.cc custom_ops.cc distributed.cc
  exchange.cc exports.cc loops.cc onnx.cc programs.cc public_ops.cc scope.cc shortcuts.cc tensor.cc
  training.cc views.cc
  ${PROJECT_BINARY_DIR}/generated/bindings_c/shims.cc)
target_link_libraries(stitchjit_bindings_c PUBLIC stitchjit_export stitchjit_onnx_reader)
target_include_directories(stitchjit_bindings_c PUBLIC ${PROJECT_SOURCE_DIR}/include)
stitchjit_optimize_for_size(builder.cc custom_gradients.cc custom_ops.cc distributed.cc exports.cc
                            loops.cc onnx.cc programs.cc public_ops.cc)

stitchjit_layer(with_compiler SOURCES compiler/with_compiler.cc
  USES stitchjit_capture stitchjit_jit stitchjit_one_op_images)
stitchjit_layer(without_compiler SOURCES compiler/without_compiler.cc USES stitchjit_capture)

function(shared_library name compiler)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE stitchjit_bindings_c ${compiler})
  target_include_directories(${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # nodelete: the library's threads and fork handlers outlive a dlclose.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES
    SOVERSION 1 VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} LINK_DEPENDS ${exports})
endfunction()

shared_library(stitchjit stitchjit_with_compiler)
stitchjit_stand_ins(stitchjit ${STITCHJIT_LLVM_TARGETS})
add_library(stitchjit::stitchjit ALIAS stitchjit)

shared_library(stitchjit_runtime stitchjit_without_compiler)
set_target_properties(stitchjit_runtime PROPERTIES EXPORT_NAME runtime)
# Symbol names would be a fifth of this file, which is meant to be small.
target_link_options(stitchjit_runtime PRIVATE $<$<CONFIG:Release>:LINKER:--strip-all>
                                                 $<$<BOOL:${STITCHJIT_LLD}>:LINKER:--icf=all>)
add_library(stitchjit::runtime ALIAS stitchjit_runtime)
