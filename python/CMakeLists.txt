# The Python package. pip builds this folder as a project of its own; the tests add it to theirs.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    cmake_minimum_required(VERSION 3.20)
    project(warmstart_python LANGUAGES C)
    find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
    include(cmake/Library.cmake)
endif()

add_library(warmstart_python MODULE
    native/call.c
    native/circuit.c
    native/convert.c
    native/deferred.c
    native/device.c
    native/graph.c
    native/handle.c
    native/kernel.c
    native/module.c
    native/plan.c
    native/store.c
    native/stream.c
    native/tensor.c)
target_link_libraries(warmstart_python PRIVATE warmstart Python::Module)

# The stable ABI of Python 3.11, which every later version loads.
target_compile_definitions(warmstart_python PRIVATE Py_LIMITED_API=0x030B0000)
set_target_properties(warmstart_python PROPERTIES
    PREFIX ""
    OUTPUT_NAME _native
    SUFFIX .abi3.so
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/warmstart)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    include(cmake/Wheel.cmake)
    return()
endif()

# With these links, the package can be imported from the build folder, and an edit needs no build.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} warmstart/*)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/warmstart)
list(FILTER entries EXCLUDE REGEX __pycache__)
foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
endforeach()
