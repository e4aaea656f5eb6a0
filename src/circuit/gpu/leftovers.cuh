// Handing rows to the full format.
#pragma once

#include "full_row.h"

// The whole block calls this. Passing the job through shared memory keeps it off each thread's
// stack, which the driver would reserve for every thread of the device.
WS_INLINE void evaluate_leftover(const ws_job &job, ws_u64 row, void *scratch)
{
    __shared__ ws_job shared_job;
    __syncthreads();
    if (threadIdx.x == 0)
        shared_job = job;
    __syncthreads();
    ws_full_evaluate(&shared_job, row, scratch, threadIdx.x, blockDim.x);
}
