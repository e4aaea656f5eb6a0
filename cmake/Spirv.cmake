# Compiling GLSL compute shaders to SPIR-V. WARMSTART_GLSLANG is false if glslang is missing.
include_guard(GLOBAL)
find_program(WARMSTART_GLSLANG NAMES glslangValidator glslang HINTS $ENV{VULKAN_SDK}/bin)

# warmstart_compile_glsl(OUTPUT SOURCE [ENTRY name] [TARGET_ENV vulkan1.2] [DEFINES NAME=VALUE...]
# [DEPENDS included-file...] [OPTIONS flag...]) adds a rule in this folder. The module names its
# main() ENTRY.
function(warmstart_compile_glsl output source)
    cmake_parse_arguments(GLSL "" "ENTRY;TARGET_ENV" "DEFINES;DEPENDS;OPTIONS" ${ARGN})
    if(NOT GLSL_ENTRY)
        set(GLSL_ENTRY main)
    endif()
    if(NOT GLSL_TARGET_ENV)
        set(GLSL_TARGET_ENV vulkan1.2)
    endif()
    list(TRANSFORM GLSL_DEFINES PREPEND -D)
    get_filename_component(input ${source} ABSOLUTE)
    get_filename_component(folder ${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})

    add_custom_command(
        OUTPUT ${output}
        COMMAND ${WARMSTART_GLSLANG} --quiet --target-env ${GLSL_TARGET_ENV} ${GLSL_DEFINES}
                ${GLSL_OPTIONS} -e ${GLSL_ENTRY} --source-entrypoint main -o ${output} ${input}
        DEPENDS ${input} ${GLSL_DEPENDS}
        COMMENT "Compiling ${source}"
        VERBATIM)
endfunction()
