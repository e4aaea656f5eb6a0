target_sources(warmstart_objects PRIVATE
    choose.c
    kernels.c
    levels.c
    prepare.c
    tiles.c)

foreach(file
        ../numeric/full.h ../numeric/full_row.h ../numeric/gradient.h ../numeric/job.h
        ../numeric/portable.h ../numeric/roots.h ../numeric/weights.h ../numeric/wide.h
        leftovers.cuh number.cuh pass.h rows.cuh run.cuh
        pass_finish.cu pass_leftovers.cu pass_load.cu pass_stage.cu tiles.cu)
    get_filename_component(name ${file} NAME)
    string(MAKE_C_IDENTIFIER ws_text_${name} symbol)
    warmstart_embed_text(warmstart_objects ${symbol} ${file})
endforeach()
