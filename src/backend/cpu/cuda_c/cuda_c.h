/* CUDA C on the CPU: compiled by the host's C++ compiler, and run one block at a time. */
#ifndef WS_BACKEND_CPU_CUDA_C_H
#define WS_BACKEND_CPU_CUDA_C_H

#include "backend/compiler.h"
#include "backend/module.h"

enum {
    WS_CUDA_C_WARP_SIZE = 32,
    WS_CUDA_C_MAX_BLOCK_THREADS = 1024,
    WS_CUDA_C_MAX_SHARED_BYTES = 227 * 1024 /* As on Hopper, so that its kernels can be tested. */
};

typedef struct ws_cuda_c_module ws_cuda_c_module;
typedef struct ws_cuda_c_function ws_cuda_c_function;

extern const ws_compiler ws_cuda_c_compiler;

/* Whether kernels are compiled for AVX2, FMA and BMI2 here, which the target's name must tell. */
bool ws_cuda_c_uses_avx2(void);

ws_status ws_cuda_c_load(const void *image, size_t size, ws_cuda_c_module **module);
void ws_cuda_c_unload(ws_cuda_c_module *module);

/* The function belongs to the module. */
ws_status ws_cuda_c_find_function(ws_cuda_c_module *module, const char *symbol,
                                  const ws_cuda_c_function **function);
ws_status ws_cuda_c_find_global(ws_cuda_c_module *module, const char *name, void **address,
                                size_t *size);
void ws_cuda_c_describe(const ws_cuda_c_function *function, ws_function_facts *facts);

/* Runs all the threads of one block on the calling thread. WS_DEVICE_ERROR if the kernel traps,
 * fails an assertion or can never pass a barrier. */
ws_status ws_cuda_c_run_block(const ws_cuda_c_function *function, const ws_block *block,
                              void *const *args);

#endif
