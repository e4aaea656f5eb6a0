add_executable(demo demo.c puzzles.c)
target_link_libraries(demo PRIVATE warmstart m)
warmstart_embed_text(demo log_softmax_cu log_softmax.cu)
warmstart_embed_text(demo sudoku_nnf sudoku.nnf)

add_executable(image_pipeline image_pipeline.c)
target_link_libraries(image_pipeline PRIVATE warmstart)
warmstart_embed_text(image_pipeline image_pipeline_cu image_pipeline.cu)

add_executable(make_sudoku make_sudoku.c)

# Its build runs the command.
if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(embedded_kernel)
endif()
