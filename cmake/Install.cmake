# What `make install` and CPack put in place. The installed tree can be moved.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(origin $ORIGIN)
if(APPLE)
    set(origin @loader_path)
endif()
set_target_properties(warmstart_command PROPERTIES INSTALL_RPATH "${origin}/${bin_to_lib}")
install(TARGETS warmstart warmstart_static warmstart_command EXPORT warmstart
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)
install(FILES ${notices} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/warmstart)

if(NOT CMAKE_CROSSCOMPILING)
    install(FILES ${PROJECT_BINARY_DIR}/warmstart.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# By name, so that a program that links the shared library needs none of their headers' packages.
set(static_needs z lzma zstd gmp m ${CMAKE_DL_LIBS} pthread)
if(APPLE)
    list(APPEND static_needs objc)
endif()
target_link_libraries(warmstart_static INTERFACE "$<INSTALL_INTERFACE:${static_needs}>")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warmstart)
write_basic_package_version_file(warmstartConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT warmstart NAMESPACE warmstart:: FILE warmstartTargets.cmake
        DESTINATION ${package_folder})
install(FILES cmake/warmstartConfig.cmake cmake/WarmstartEmbed.cmake
              ${PROJECT_BINARY_DIR}/warmstartConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_needs " -l" pc_needs)
configure_file(cmake/warmstart.pc.in warmstart.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warmstart.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
