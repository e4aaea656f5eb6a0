target_sources(warmstart_objects PRIVATE vector.c)
string(REGEX MATCH "^(x86_64|AMD64|amd64)$" is_x86 "${CMAKE_SYSTEM_PROCESSOR}")

# tile.c is compiled once for each instruction set, and vector.c picks one at run time.
function(add_tile_variant name)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/tile.c)
    if(ARGN)
        set(source ${CMAKE_CURRENT_BINARY_DIR}/tile_${name}.c)
        file(CONFIGURE OUTPUT ${source} CONTENT "#include \"circuit/cpu/tile.c\"\n")
    endif()
    target_sources(warmstart_objects PRIVATE ${source})

    # Full debug information would triple the time to compile so much inlined code. Sanitizers keep
    # loops from vectorising, so unrolling them would only slow the build. Nor is it worth
    # the time for an x86 so old that it lacks AVX2.
    set(options -g1 -fopenmp-simd -fno-math-errno -fno-trapping-math ${ARGN})
    if(WARMSTART_SANITIZE)
        list(APPEND options -O1)
    elseif(ARGN OR NOT is_x86)
        list(APPEND options $<$<NOT:$<CONFIG:Debug>>:-O3>)
    endif()
    set_source_files_properties(${source} TARGET_DIRECTORY warmstart_objects PROPERTIES
        COMPILE_DEFINITIONS WS_RUN_TILES=ws_run_tiles_${name}
        COMPILE_OPTIONS "${options}")
endfunction()

add_tile_variant(baseline)
if(is_x86)
    add_tile_variant(avx2 -mavx2 -mfma)
    add_tile_variant(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
endif()
