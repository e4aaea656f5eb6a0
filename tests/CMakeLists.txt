find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC support/devices.c support/files.c support/process.c
            support/support.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA Threads::Threads m)

# warmstart_test(NAME [INTERNAL] SOURCE...) builds tests/test_NAME and registers it. A test sees
# only the public API, unless it is INTERNAL. It runs in the project's top folder.
function(warmstart_test name)
    cmake_parse_arguments(TEST INTERNAL "" "" ${ARGN})
    add_executable(test_${name} ${TEST_UNPARSED_ARGUMENTS})
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    if(TEST_INTERNAL)
        target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
        target_link_libraries(test_${name} PRIVATE test_support warmstart_static)
    else()
        target_link_libraries(test_${name} PRIVATE test_support warmstart)
    endif()

    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        TIMEOUT 600
        ENVIRONMENT WARMSTART_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
