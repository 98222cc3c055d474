# Writes what follows from the schema into the build folder. That is done while configuring, so the
# files are there for editors and clang-tidy too, and a change to the schema configures again.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)

file(GLOB_RECURSE inputs CONFIGURE_DEPENDS *.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
execute_process(COMMAND ${Python_EXECUTABLE} -B -m schema.generator ${PROJECT_BINARY_DIR}/generated
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)

add_library(stitchjit_schema INTERFACE)
target_include_directories(stitchjit_schema INTERFACE ${PROJECT_BINARY_DIR}/generated)
