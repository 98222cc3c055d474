find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(stitchjit_python NOMINSIZE NB_SUPPRESS_WARNINGS
  native/base/arguments.cc native/base/array.cc native/base/layouts.cc native/base/session.cc
  native/base/tracing.cc native/array/copies.cc native/array/elementwise.cc native/array/function.cc
  native/array/draws.cc
  native/array/scalars.cc native/array/sharing.cc native/array/shortcuts.cc
  native/array/subscripts.cc native/array/type.cc native/custom.cc native/distributed.cc native/exchange.cc
  native/loops.cc native/module.cc native/ops.cc native/programs.cc native/training.cc)
target_include_directories(stitchjit_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(stitchjit_python PRIVATE stitchjit::stitchjit stitchjit_schema)

# The build tree has an importable package, python/stitchjit, whose modules link to the sources.
set(package ${PROJECT_BINARY_DIR}/python/stitchjit)
set_target_properties(stitchjit_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN"
  INSTALL_RPATH_USE_LINK_PATH ON)
file(MAKE_DIRECTORY ${package})
add_dependencies(stitchjit_python stitchjit_cli)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stitchjit ${package}/_tool SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS stitchjit/*)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  if(NOT name STREQUAL "__pycache__")
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endif()
endforeach()

# With the entry point by which PyTorch finds it.
set(info ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${info}/METADATA "Metadata-Version: 2.1\nName: stitchjit\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${info}/entry_points.txt "[torch_dynamo_backends]\nstitchjit = stitchjit.torch:backend\n")

if(SKBUILD)
  # A wheel cannot hold links, so the library's file has its soname.
  set_target_properties(stitchjit PROPERTIES VERSION 1 INSTALL_RPATH_USE_LINK_PATH ON)
  set_target_properties(stitchjit_cli PROPERTIES OUTPUT_NAME _tool INSTALL_RPATH "$ORIGIN")
  install(TARGETS stitchjit_python stitchjit stitchjit_cli
          RUNTIME DESTINATION stitchjit COMPONENT python
          LIBRARY DESTINATION stitchjit COMPONENT python NAMELINK_SKIP)
  if(STITCHJIT_NOTICES)
    install(DIRECTORY ${STITCHJIT_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python
            PATTERN LICENSE EXCLUDE)
  endif()
  if(TARGET stitchjit_mpi)
    install(TARGETS stitchjit_mpi LIBRARY DESTINATION stitchjit COMPONENT python)
  endif()
endif()
