# The Metal back end, built against a double of Metal. None of this is in the real library.
# GCC keeps the runtime among its own files, where Clang finds the library but not the headers.
find_library(OBJC_LIBRARY objc HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
find_path(OBJC_INCLUDE_DIR objc/runtime.h
    HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} PATH_SUFFIXES include)
if(APPLE OR NOT OBJC_INCLUDE_DIR OR NOT OBJC_LIBRARY)
    add_test(NAME metal COMMAND sh -c
        "echo \"This needs GNU's Objective-C runtime.\"; test \"$CI\" = true || exit 77; exit 1")
    set_tests_properties(metal PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

add_library(metal_double SHARED
    double/compiler.c
    double/control.c
    double/device.c
    double/dispatch.c
    double/encoder.c
    double/foundation.c
    double/library.c
    double/object.c
    double/pipeline.c
    double/queue.c
    double/reflection.c)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/runtime)
file(CREATE_LINK ${OBJC_INCLUDE_DIR}/objc ${CMAKE_CURRENT_BINARY_DIR}/runtime/objc SYMBOLIC)
target_include_directories(metal_double SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/runtime)
target_include_directories(metal_double PRIVATE ..)
target_compile_definitions(metal_double PRIVATE
    DOUBLE_COMPILER="${CMAKE_CURRENT_SOURCE_DIR}/double/compile.py")
target_link_libraries(metal_double PRIVATE ${OBJC_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

# The back end, and a list of back ends that has it.
get_property(sources GLOBAL PROPERTY WARMSTART_METAL_SOURCES)
add_library(metal_objects OBJECT ${sources} ${PROJECT_SOURCE_DIR}/src/backend/backends.c)
target_include_directories(metal_objects PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(metal_objects PRIVATE
    WS_HAVE_METAL WS_METAL_LIBRARY="$<TARGET_FILE:metal_double>")

# A second libwarmstart.so. With it first on the path, any program of this build runs on the double.
add_library(metal_library SHARED
    "$<FILTER:$<TARGET_OBJECTS:warmstart_objects>,EXCLUDE,/backends[.]c[.]o$>")
target_link_libraries(metal_library PRIVATE
    metal_objects $<TARGET_PROPERTY:warmstart_objects,INTERFACE_LINK_LIBRARIES>)
target_link_options(metal_library PRIVATE
    $<TARGET_PROPERTY:warmstart_objects,INTERFACE_LINK_OPTIONS>)
add_dependencies(metal_library metal_double)
get_target_property(version warmstart SOVERSION)
set_target_properties(metal_library PROPERTIES OUTPUT_NAME warmstart SOVERSION ${version})

set(environment ${test_environment}
    WARMSTART_DEVICE=metal
    WARMSTART_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
    LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
foreach(name cli conformance device_faults stream_faults streams)
    add_test(NAME metal_${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    list(APPEND reruns metal_${name})
endforeach()
add_test(NAME metal_page COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/page.sh ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(${reruns} metal_page PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")

warmstart_test(metal INTERNAL main.c
    archives.c
    constants.c
    layouts.c
    native.c
    sources.c
    strictness.c
    work.c
    LIBRARIES metal_objects metal_double conformance_fixture)
add_dependencies(test_metal metal_library warmstart_command)

warmstart_test(metal_faults INTERNAL faults.c
               LIBRARIES metal_objects metal_double test_allocation_faults)
