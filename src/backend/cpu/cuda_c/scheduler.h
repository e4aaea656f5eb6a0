/* Running the threads of one block on one thread of the host. */
#ifndef WS_CUDA_C_SCHEDULER_H
#define WS_CUDA_C_SCHEDULER_H

#include "backend/cpu/cuda_c/cuda_c.h"
#include "backend/cpu/cuda_c/shim/contract.h"

/* The block's shape and shared memory are within the limits. */
ws_status ws_schedule_block(const ws_compiled_kernel *kernel, const ws_block *block,
                            void *const *args);

#endif
