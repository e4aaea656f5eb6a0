# warmstart_embed_kernels(TARGET FILE[:ENTRY]...
#     [TARGETS sm_90...] [DEFINES NAME=VALUE...] [INCLUDE_DIRS DIR...] [OPTIONS WORD...])
#
# Builds kernels and their headers into TARGET, for ws_kernel_load_embedded, and builds them again
# when any of those files changes. Call it in the folder that defines TARGET. The kernels register
# themselves at start-up, so TARGET cannot be a static library, whose unused objects a linker drops.
cmake_policy(PUSH)
cmake_policy(SET CMP0116 NEW)

function(warmstart_embed_kernels target)
    cmake_parse_arguments(PARSE_ARGV 1 EMBED "" "" "TARGETS;DEFINES;INCLUDE_DIRS;OPTIONS")
    get_target_property(type ${target} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
        message(FATAL_ERROR "${target} is a static library; embed kernels in a program, a shared "
                            "library or an object library")
    endif()

    set(words)
    foreach(file IN LISTS EMBED_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH file)
        list(APPEND words ${file})
    endforeach()
    foreach(folder IN LISTS EMBED_INCLUDE_DIRS)
        cmake_path(ABSOLUTE_PATH folder)
        list(APPEND words -I${folder})
    endforeach()
    list(TRANSFORM EMBED_TARGETS PREPEND --target=)
    list(TRANSFORM EMBED_DEFINES PREPEND -D)
    list(TRANSFORM EMBED_OPTIONS PREPEND --option=)
    list(APPEND words ${EMBED_TARGETS} ${EMBED_DEFINES} ${EMBED_OPTIONS})

    # A build for another machine needs a command that runs on this one.
    if(TARGET warmstart::command AND NOT CMAKE_CROSSCOMPILING)
        set(command $<TARGET_FILE:warmstart::command>)
    else()
        find_program(WARMSTART_COMMAND warmstart REQUIRED)
        set(command ${WARMSTART_COMMAND})
    endif()

    # Each call has a file of its own, so that one target can have several sets of options.
    string(MD5 digest "${words}")
    string(SUBSTRING ${digest} 0 8 digest)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels_${digest}.c)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -E env WARMSTART_CACHE_DIR=${CMAKE_BINARY_DIR}/warmstart-cache
                ${command} kernel embed ${words} -o ${output} --depfile ${output}.d
        DEPENDS ${command}
        DEPFILE ${output}.d
        COMMENT "Embedding the kernels of ${target}"
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()

cmake_policy(POP)
