include(${PROJECT_SOURCE_DIR}/cmake/Spirv.cmake)
find_program(WARMSTART_SPIRV_AS spirv-as HINTS $ENV{VULKAN_SDK}/bin)
if(NOT WARMSTART_HAVE_VULKAN OR NOT WARMSTART_GLSLANG OR NOT WARMSTART_SPIRV_AS)
    return()
endif()

set(folder ${PROJECT_BINARY_DIR}/tests/kernels/vulkan)
set(modules)
foreach(name constants demanding fold mixed poke sized)
    warmstart_compile_glsl(${folder}/${name}.spv kernels/${name}.comp)
    list(APPEND modules ${folder}/${name}.spv)
endforeach()
foreach(name address buffer_array clock high_binding image many_scalars other_set two_kinds)
    warmstart_compile_glsl(${folder}/${name}.spv kernels/refused.comp DEFINES ${name})
    list(APPEND modules ${folder}/${name}.spv)
endforeach()

# glslang writes the workgroup's size in another way for each of these.
foreach(version 0 3)
    warmstart_compile_glsl(${folder}/sized_1_${version}.spv kernels/sized.comp
                           TARGET_ENV vulkan1.${version})
    list(APPEND modules ${folder}/sized_1_${version}.spv)
endforeach()

foreach(name entries float_modes)
    set(assembly ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.spvasm)
    add_custom_command(
        OUTPUT ${folder}/${name}.spv
        COMMAND ${WARMSTART_SPIRV_AS} --target-env vulkan1.1 ${assembly} -o ${folder}/${name}.spv
        DEPENDS ${assembly}
        VERBATIM)
    list(APPEND modules ${folder}/${name}.spv)
endforeach()
add_custom_target(vulkan_kernels DEPENDS ${modules})

# One program, because each that links the whole library is large.
warmstart_test(vulkan INTERNAL main.c
    checks.c
    driver.c
    failures.c
    memory.c
    modules.c
    native.c
    queue.c
    specialisation.c
    LIBRARIES conformance_fixture test_allocation_faults)
add_dependencies(test_vulkan vulkan_kernels)
target_include_directories(test_vulkan SYSTEM PRIVATE
    ${VULKAN_INCLUDE_DIR} ${SPIRV_TOOLS_INCLUDE_DIR} ${SPIRV_CROSS_INCLUDE_DIR})

add_test(NAME vulkan_page COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/page.sh ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(vulkan_page PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${test_environment}")
