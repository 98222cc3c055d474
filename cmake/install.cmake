# The library, its headers, a CMake package and a pkg-config file. All can be moved once installed.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/stitchjit)
install(TARGETS stitchjit EXPORT stitchjit)
install(EXPORT stitchjit NAMESPACE stitchjit:: FILE stitchjit-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(stitchjit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/stitchjit-config-version.cmake DESTINATION ${package_dir})

install(DIRECTORY include/stitchjit TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

file(RELATIVE_PATH pc_libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/stitchjit.pc.in stitchjit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/stitchjit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
