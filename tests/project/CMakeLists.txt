# Checks of the project as a whole. They gain nothing from sanitizers, and could not link with them.
if(WARMSTART_SANITIZE)
    return()
endif()

foreach(check headers interface conventions symbols layers drivers setup install manual package pages
              without_cuda)
    add_test(NAME project_${check}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh ${PROJECT_BINARY_DIR}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(project_${check} PROPERTIES
        TIMEOUT 600
        SKIP_RETURN_CODE 77
        ENVIRONMENT "CC=${CMAKE_C_COMPILER};WARMSTART_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endforeach()
