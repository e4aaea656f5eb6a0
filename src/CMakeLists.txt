# Compiled once, for the shared library and for the tests that reach inside it.
add_library(warmstart_objects OBJECT)
target_include_directories(warmstart_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(warmstart_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# The layers, lowest first. Each includes only those before it.
foreach(layer base store command backend device kernel stream graph circuit lux)
    add_subdirectory(${layer})
endforeach()

add_library(warmstart SHARED)
target_link_libraries(warmstart PRIVATE warmstart_objects)
target_include_directories(warmstart PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(warmstart PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(warmstart_static STATIC)
target_link_libraries(warmstart_static PRIVATE $<BUILD_INTERFACE:warmstart_objects>)
target_include_directories(warmstart_static PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(warmstart_static PROPERTIES
    OUTPUT_NAME warmstart
    EXPORT_NAME static
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# As the installed package names them, for a project that adds this one as a folder.
add_library(warmstart::warmstart ALIAS warmstart)
add_library(warmstart::static ALIAS warmstart_static)
