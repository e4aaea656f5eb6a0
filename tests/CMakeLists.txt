find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC support/devices.c support/faults.c support/files.c
            support/process.c support/support.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::CMOCKA Threads::Threads m)

# The tools of support/faults.h. The linker sends each of CALLS in an INTERNAL test through them.
function(fault_tool name)
    cmake_parse_arguments(TOOL "" "" CALLS ${ARGN})
    add_library(${name} OBJECT ${TOOL_UNPARSED_ARGUMENTS})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name} PUBLIC test_support)
    list(TRANSFORM TOOL_CALLS PREPEND LINKER:--wrap=)
    target_link_options(${name} INTERFACE ${TOOL_CALLS})
    # Under a sanitizer, the linker takes shared libraries for users of the wrappers.
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default)
endfunction()

fault_tool(test_allocation_faults support/allocations.c
    CALLS calloc free malloc mmap posix_memalign pthread_create realloc strdup)
fault_tool(test_file_faults support/file_calls.c
    CALLS access close fchmod flock fstat fstatat fsync futimens lstat memfd_create mkdir mkdtemp
          open opendir pread read readdir realpath rename stat unlink write)
fault_tool(test_backend_faults support/backend_calls.c support/compiled.c support/lost_work.c
    CALLS ws_backend_find)

# Whatever reaches Vulkan, as wgpu-native does too, runs under Khronos's validation layer, and any
# message of that fails the test.
set(test_environment
    WARMSTART_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache
    WARMSTART_VULKAN_VALIDATE=1
    VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    VK_LAYER_SETTINGS_PATH=${CMAKE_CURRENT_SOURCE_DIR}/support/vk_layer_settings.txt
    "LSAN_OPTIONS=print_suppressions=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt'")
set(validation_messages "VUID-|SYNC-HAZARD|Validation (Error|Warning)")

# ThreadSanitizer cannot see the locks inside drivers. The test `serial` covers their scheduler.
if(WARMSTART_SANITIZE MATCHES thread)
    list(APPEND test_environment WARMSTART_DEVICE=cpu)
endif()

# warmstart_test(NAME [INTERNAL] SOURCE... [LIBRARIES TARGET...]) builds tests/test_NAME and
# registers it. A test sees only the public API, unless it is INTERNAL. It runs in the project's top
# folder.
function(warmstart_test name)
    cmake_parse_arguments(TEST INTERNAL "" LIBRARIES ${ARGN})
    add_executable(test_${name} ${TEST_UNPARSED_ARGUMENTS})
    set_target_properties(test_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE ${TEST_LIBRARIES})
    if(TEST_INTERNAL)
        target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
        target_link_libraries(test_${name} PRIVATE test_support warmstart_static)
        # Where the back ends' own files are.
        set_target_properties(test_${name} PROPERTIES BUILD_RPATH "$ORIGIN/..")
    else()
        target_link_libraries(test_${name} PRIVATE test_support warmstart)
    endif()

    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        TIMEOUT 600
        ENVIRONMENT "${test_environment}"
        FAIL_REGULAR_EXPRESSION "${validation_messages}")
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
