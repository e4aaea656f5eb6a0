target_sources(warmstart_objects PRIVATE
    dead_writes.c
    empty_nodes.c
    flatten.c
    footprint.c
    fuse.c
    fusion/body.c
    fusion/layout.c
    fusion/options.c
    fusion/source.c
    fusion/unit.c
    fusion/words.c
    groups.c
    memory.c
    merge.c
    optimisation.c
    order.c
    parallelise.c
    redundant_edges.c
    refit.c
    rewrite.c
    temporaries.c)
warmstart_embed_text(warmstart_objects ws_fusion_prelude fusion/prelude.cuh)
