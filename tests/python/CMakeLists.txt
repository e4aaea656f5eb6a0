# An interpreter cannot load a library that was built with a sanitizer.
if(NOT WARMSTART_SANITIZE)
    add_subdirectory(${PROJECT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/python)
endif()
