add_subdirectory(cuda_c)
