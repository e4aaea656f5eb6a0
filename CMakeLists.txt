cmake_minimum_required(VERSION 3.20)

include(cmake/Version.cmake)
project(warmstart VERSION ${WARMSTART_VERSION} LANGUAGES C
        DESCRIPTION "GPU work that is prepared once and run many times")

option(WARMSTART_TESTS "Build the tests, which need cmocka" OFF)
option(WARMSTART_WERROR "Treat warnings as errors" OFF)
set(WARMSTART_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Embed.cmake)

find_package(Threads REQUIRED)

add_subdirectory(src)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(bench)

include(cmake/Install.cmake)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    include(cmake/Package.cmake)
endif()

if(WARMSTART_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
