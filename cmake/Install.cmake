# The libraries, the headers, the command and a pkg-config file. The installed tree can be moved.
include(GNUInstallDirs)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(origin $ORIGIN)
if(APPLE)
    set(origin @loader_path)
endif()
set_target_properties(warmstart_command PROPERTIES INSTALL_RPATH "${origin}/${bin_to_lib}")
install(TARGETS warmstart warmstart_static warmstart_command)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES cmake/WarmstartEmbed.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/warmstart)

file(RELATIVE_PATH pc_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/warmstart.pc.in warmstart.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warmstart.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
