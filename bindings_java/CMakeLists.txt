# The native half. Maven builds the rest; see pom.xml.
find_program(STITCHJIT_JAVAC javac HINTS $ENV{JAVA_HOME}/bin REQUIRED)
file(REAL_PATH ${STITCHJIT_JAVAC} javac)
cmake_path(GET javac PARENT_PATH jdk_programs)
find_path(STITCHJIT_JNI_INCLUDE jni.h HINTS ${jdk_programs}/../include REQUIRED)

add_library(stitchjit_java MODULE native/jni.cc)
target_include_directories(stitchjit_java SYSTEM PRIVATE ${STITCHJIT_JNI_INCLUDE}
                           ${STITCHJIT_JNI_INCLUDE}/linux)
target_link_libraries(stitchjit_java PRIVATE stitchjit_bindings_common)
# It is unloaded with its class loader, which one exported symbol of the standard library's
# templates would prevent.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
target_link_options(stitchjit_java PRIVATE LINKER:--version-script=${exports})
set_target_properties(stitchjit_java PROPERTIES LINK_DEPENDS ${exports})
