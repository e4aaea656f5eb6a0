target_sources(warmstart_objects PRIVATE
    banks.c
    bundles.c
    choose.c
    estimate.c
    flow.c
    kernels.c
    passes.c
    prepare.c
    stages.c
    tiles.c)

set(listing "")
foreach(file
        ../numeric/assign.h ../numeric/full.h ../numeric/full_gradient.h ../numeric/full_row.h
        ../numeric/gradient.h ../numeric/job.h ../numeric/mixed.h ../numeric/portable.h
        ../numeric/roots.h ../numeric/weights.h ../numeric/wide.h
        bundle.cuh bundle.h entry.cuh in_global.cuh in_shared.cuh
        join.cuh number.cuh parameters.cuh pass.h rows.cuh roots.cuh run.cuh tile.cuh variable.cuh
        assign.cu mixed.cu pass_finish.cu pass_flow.cu pass_leftovers.cu pass_load.cu pass_stage.cu
        tiles.cu)
    get_filename_component(name ${file} NAME)
    string(MAKE_C_IDENTIFIER ws_text_${name} symbol)
    warmstart_embed_text(warmstart_objects ${symbol} ${file})
    string(APPEND listing "EMBEDDED(${symbol}, \"${name}\")\n")
endforeach()

file(CONFIGURE OUTPUT circuit_kernel_files.h CONTENT "${listing}")
set_source_files_properties(kernels.c TARGET_DIRECTORY warmstart_objects PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
