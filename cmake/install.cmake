# What `cmake --install` puts where. No installed file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What must be built before installing.
add_custom_target(loadline_products ALL)
add_dependencies(loadline_products loadline_program loadline)

install(TARGETS loadline_program)
install(TARGETS loadline EXPORT loadline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/loadline TYPE INCLUDE)

if(TARGET loadline_cuda)
    add_dependencies(loadline loadline_cuda)
    add_dependencies(loadline_program loadline_cuda)
    install(TARGETS loadline_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR}/loadline)
endif()

# For find_package. The API only grows, so any later version will do.
install(EXPORT loadline NAMESPACE loadline:: FILE loadline-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/loadline)
write_basic_package_version_file(loadline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/loadline-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/loadline)

# For pkg-config.
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/package/loadline.pc.in loadline.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/loadline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A parent project's name must not name this folder.
set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/loadline)
install(FILES README.md cmake/package/copyright DESTINATION ${documents})
install(DIRECTORY docs examples DESTINATION ${documents} PATTERN "*.sh" EXCLUDE PATTERN __pycache__ EXCLUDE)
