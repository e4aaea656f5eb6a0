find_program(GLSLANG NAMES glslangValidator glslang)
if(NOT GLSLANG)
    message(STATUS "No circuits on the Vulkan back end: glslangValidator is missing")
    return()
endif()

target_sources(warmstart_objects PRIVATE choose.c kernels.c leftovers.c levels.c part.c runner.c)
target_compile_definitions(warmstart_objects PRIVATE WS_HAVE_SPIRV_CIRCUITS)

# kernels.c includes each shader as a list of words.
file(GLOB included CONFIGURE_DEPENDS shaders/*.glsl shaders/*.h)
set(listings "")
foreach(shader finish leftovers load stage tile)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${shader}.comp)
    add_custom_command(
        OUTPUT ${shader}.inc
        COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 -g0 -x -o ${shader}.inc ${source}
        DEPENDS ${source} ${included}
        COMMENT "Compiling ${shader}.comp"
        VERBATIM)
    list(APPEND listings ${shader}.inc)
endforeach()

add_custom_target(circuit_shaders DEPENDS ${listings})
add_dependencies(warmstart_objects circuit_shaders)
set_source_files_properties(kernels.c TARGET_DIRECTORY warmstart_objects PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
