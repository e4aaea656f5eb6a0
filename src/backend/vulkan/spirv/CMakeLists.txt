foreach(name features fold measure module prepare reflect specialise tools)
    target_sources(warmstart_objects PRIVATE ${name}.c)

    # libspirv.h defines this constant, which C then exports from each file that includes it.
    set_source_files_properties(${name}.c TARGET_DIRECTORY warmstart_objects PROPERTIES
        COMPILE_DEFINITIONS kDefaultMaxIdBound=ws_spv_id_bound_in_${name})
endforeach()

# libwarmstart_spirv.so has no code of ours: only the functions that tools.h lists, and what they use.
file(READ tools.h header)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools.h)
string(REGEX MATCHALL "X\\(spv[A-Za-z_]+" functions "${header}")
list(TRANSFORM functions REPLACE "X\\(" "")
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: @functions@; local: *; };\n")
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
list(TRANSFORM functions PREPEND "LINKER:--undefined=")

add_library(warmstart_spirv MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_libraries(warmstart_spirv PRIVATE ${spirv_libraries} stdc++ m)
target_link_options(warmstart_spirv PRIVATE
    ${functions} LINKER:--version-script=${exports},--gc-sections,--strip-all)
set_target_properties(warmstart_spirv PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_DEPENDS ${exports})
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies warmstart warmstart_spirv)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies warmstart_static
               warmstart_spirv)

include(GNUInstallDirs)
install(TARGETS warmstart_spirv LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
