# An interpreter cannot load a library that was built with a sanitizer.
if(WARMSTART_SANITIZE)
    return()
endif()

find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    set(reason "The Python tests need Python 3.11 or later, with its headers")
    add_test(NAME python COMMAND sh -c "echo '${reason}'; [ \"$CI\" = true ] && exit 1; exit 77")
    set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/python)

set(venv ${PROJECT_BINARY_DIR}/venv)
add_test(NAME python_env COMMAND ${PROJECT_SOURCE_DIR}/scripts/python-env ${venv})
set_tests_properties(python_env PROPERTIES FIXTURES_SETUP python_env TIMEOUT 3600 COST 1000)

function(python_test name)
    add_test(NAME ${name} COMMAND ${venv}/bin/python -m pytest -q ${ARGN}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES
        FIXTURES_REQUIRED python_env
        TIMEOUT 900
        COST 500
        ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;WARMSTART_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

python_test(python tests/python --ignore tests/python/pytorch --ignore tests/python/packaging_tests)
python_test(python_torch tests/python/pytorch)
python_test(python_bench tests/bench)
set_property(TEST python_bench APPEND PROPERTY
    ENVIRONMENT WARMSTART_BENCH=$<TARGET_FILE:warmstart_bench>)
python_test(python_wheel tests/python/packaging_tests/test_wheel.py)
