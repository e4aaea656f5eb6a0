// The last kernel of a pass: a block for each row that the fast format could not hold. The tiles'
// values are no longer needed, so their memory is its scratch space.
#include "full_gradient.h"
#include "parameters.cuh"
#include "run.cuh"

extern "C" __global__ void __launch_bounds__(1024) evaluate_leftovers(WS_JOB_PARAMETERS)
{
    const bool *flags = (const bool *)(workspace + settings.flags_offset);
    await_previous_kernel();

    bool any = false;
    for (ws_u64 row = blockIdx.x + (ws_u64)threadIdx.x * gridDim.x; row < settings.row_count;
         row += (ws_u64)blockDim.x * gridDim.x)
        any |= flags[row];
    if (!__syncthreads_or(any))
        return;

    const ws_job *job = share_job(WS_JOB);
    char *scratch = workspace + blockIdx.x * WS_FULL_ROW_BYTES(settings);
    for (ws_u64 row = blockIdx.x; row < settings.row_count; row += gridDim.x)
        if (flags[row])
            ws_full_evaluate(job, settings.first_row + row, scratch, threadIdx.x, blockDim.x);
}
