// The most probable assignments, or samples: a block for each row, or for a share of its samples.
#include "assign.h"
#include "parameters.cuh"

extern "C" __global__ void __launch_bounds__(256) assign_rows(WS_JOB_PARAMETERS)
{
    ws_assign_rows(share_job(WS_JOB), workspace, blockIdx.x, gridDim.x, threadIdx.x, blockDim.x);
}
