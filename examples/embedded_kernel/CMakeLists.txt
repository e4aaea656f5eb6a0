include(${PROJECT_SOURCE_DIR}/cmake/WarmstartEmbed.cmake)

add_executable(embedded_kernel main.c)
target_link_libraries(embedded_kernel PRIVATE warmstart)

# Add TARGETS sm_90 to embed a cubin too, so that such a GPU needs no compiler at run time.
warmstart_embed_kernels(embedded_kernel celsius.cu)
