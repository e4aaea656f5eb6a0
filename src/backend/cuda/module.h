/* CUDA's modules and functions. */
#ifndef WS_BACKEND_CUDA_MODULE_H
#define WS_BACKEND_CUDA_MODULE_H

#include "backend/cuda/device.h"

typedef struct ws_cuda_function {
    CUfunction handle;
    ws_function_facts facts;
    WS_ARRAY(size_t) arg_sizes;
    atomic_size_t dynamic_shared_limit; /* As far as it has been opted in. */
    atomic_bool large_clusters;
} ws_cuda_function;

/* Opts the function in to as much shared memory and as large a cluster as this asks for. Call it in
 * a scope. */
ws_status ws_cuda_opt_in(const ws_cuda_device *device, ws_cuda_function *function,
                         size_t shared_bytes, ws_dim3 cluster);

/* The back end's table entries. */
ws_status ws_cuda_load_module(void *device, const void *image, size_t size, void **module);
void ws_cuda_unload_module(void *device, void *module);
ws_status ws_cuda_find_global(void *device, void *module, const char *name, void **address,
                              size_t *size);
ws_status ws_cuda_find_function(void *device, void *module, const char *symbol, void **function);
ws_status ws_cuda_wrap_function(void *device, void *native, void **function);
void ws_cuda_describe_function(const void *function, ws_function_facts *facts);
ws_status ws_cuda_resident_blocks(void *device, const void *function, uint32_t block_threads,
                                  size_t shared_bytes, uint32_t *blocks);
void ws_cuda_destroy_function(void *device, void *function);

#endif
