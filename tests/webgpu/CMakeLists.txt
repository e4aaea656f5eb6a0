if(NOT WARMSTART_HAVE_WEBGPU)
    return()
endif()

# A test that links the static library looks for the back end's files beside itself.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
file(CREATE_LINK ../warmstart-webgpu ${PROJECT_BINARY_DIR}/tests/warmstart-webgpu SYMBOLIC)

add_library(other_wgpu MODULE other_wgpu.c)
target_include_directories(other_wgpu PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(other_wgpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

warmstart_test(webgpu main.c
    files.c
    hostile.c
    language.c
    launches.c
    native.c
    signatures.c
    transfers.c
    LIBRARIES conformance_fixture ${CMAKE_DL_LIBS})
target_include_directories(test_webgpu SYSTEM PRIVATE ${WARMSTART_WGPU_DIR}/include)
add_dependencies(test_webgpu other_wgpu warmstart_command)

if(NOT WARMSTART_SANITIZE)
    foreach(check fetch manual)
        add_test(NAME webgpu_${check}
                 COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh ${PROJECT_BINARY_DIR}
                 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        set_tests_properties(webgpu_${check} PROPERTIES
            TIMEOUT 600
            SKIP_RETURN_CODE 77
            ENVIRONMENT "${test_environment}"
            FAIL_REGULAR_EXPRESSION "${validation_messages}")
    endforeach()
endif()
