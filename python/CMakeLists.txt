# The Python package. As part of the tests' build, it can be imported from BUILD/python.
set(python_build ${PROJECT_BINARY_DIR}/python)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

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
    LIBRARY_OUTPUT_DIRECTORY ${python_build}/warmstart)

# Links to the sources, so that an edit needs no build.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} warmstart/*)
file(MAKE_DIRECTORY ${python_build}/warmstart)
list(FILTER entries EXCLUDE REGEX __pycache__)
foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${python_build}/${entry} SYMBOLIC)
endforeach()
