# warmstart_embed_text(TARGET SYMBOL FILE) compiles FILE into TARGET as `const char SYMBOL[]`,
# followed by a NUL. The build runs this same file as a script to write the C source.
if(CMAKE_SCRIPT_MODE_FILE)
    file(READ ${INPUT} digits HEX)
    string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${digits}")
    file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = {\n${bytes}0};\n")
    return()
endif()

function(warmstart_embed_text target symbol file)
    get_filename_component(input ${file} ABSOLUTE)
    set(output ${PROJECT_BINARY_DIR}/embedded/${symbol}.c)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DSYMBOL=${symbol}
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${input} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        COMMENT "Embedding ${file}"
        VERBATIM)

    # A rule is visible only in its own folder, and TARGET may belong to another.
    add_custom_target(embed_${symbol} DEPENDS ${output})
    add_dependencies(${target} embed_${symbol})
    target_sources(${target} PRIVATE ${output})
endfunction()
