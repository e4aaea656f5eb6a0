if(NOT WARMSTART_HAVE_VULKAN)
    return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Spirv.cmake)
if(NOT WARMSTART_GLSLANG)
    message(STATUS "No circuits on the Vulkan back end: glslangValidator is missing")
    return()
endif()

# circuit_shaders(TARGET SOURCE...) compiles each NAME.comp to NAME.inc, a list of words for
# TARGET's C code to include, in this build folder.
function(circuit_shaders target)
    set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/shaders)
    file(GLOB included CONFIGURE_DEPENDS ${folder}/*.glsl ${folder}/*.h)
    set(listings "")
    foreach(file ${ARGN})
        get_filename_component(name ${file} NAME_WE)
        set(listing ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
        warmstart_compile_glsl(${listing} ${file} DEPENDS ${included} OPTIONS -x -I${folder})
        list(APPEND listings ${listing})
    endforeach()

    # A rule is visible only in its own folder, and TARGET may belong to another.
    add_custom_target(${target}_shaders DEPENDS ${listings})
    add_dependencies(${target} ${target}_shaders)
endfunction()

target_sources(warmstart_objects PRIVATE choose.c kernels.c leftovers.c levels.c part.c runner.c)
circuit_shaders(warmstart_objects shaders/finish.comp shaders/leftovers.comp shaders/load.comp
                shaders/stage.comp shaders/tile.comp)
set_property(SOURCE kernels.c TARGET_DIRECTORY warmstart_objects PROPERTY
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_property(SOURCE ../plan.c ../support.c TARGET_DIRECTORY warmstart_objects APPEND PROPERTY
    COMPILE_DEFINITIONS WS_HAVE_SPIRV_CIRCUITS)
