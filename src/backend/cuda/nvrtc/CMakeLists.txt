target_include_directories(warmstart_objects SYSTEM PRIVATE ${NVRTC_INCLUDE_DIR})

target_sources(warmstart_objects PRIVATE
    binary.c
    compile.c
    library.c
    locate.c
    standard.c)
warmstart_embed_text(warmstart_objects ws_nvrtc_standard_text standard.cuh)
