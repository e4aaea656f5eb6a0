// A batch whose rows use different cached circuits: a block for each row. It is compiled for the
// split format, which suits every circuit.
#include "full_gradient.h"
#include "mixed.h"
#include "tile.cuh"

#if __CUDA_ARCH__ >= 700
#define WS_UNCOPIED __grid_constant__
#else
#define WS_UNCOPIED
#endif

struct Lowered {
    const ws_job *job;

    __device__ __forceinline__ void run(Values values, ws_u32 first_level, ws_u32 end_level) const
    {
        Instructions program = {ws_job_operands(job), ws_job_targets(job), ws_job_level_ends(job)};
        run_levels<false>(program, values, cursor_at(program, first_level), end_level);
        __syncthreads();
    }
};

extern "C" __global__ void __launch_bounds__(128, 8)
    evaluate_mixed(WS_JOB_PARAMETERS, const WS_UNCOPIED ws_mixture mixture)
{
    extern __shared__ __align__(16) char shared[];
    const ws_job call = WS_JOB;
    ws_u32 blocks = ws_mixed_blocks(&call, &mixture, gridDim.x);
    if (blockIdx.x >= blocks)
        return;

    ws_job *job = share_job(call);
    char *scratch = workspace + blockIdx.x * ws_mixed_scratch_bytes(&call, &mixture);
    for (ws_u64 index = blockIdx.x; index < settings.row_count; index += blocks) {
        ws_u64 row = settings.first_row + index;
        const ws_resident *resident = ws_mixed_resident(&call, &mixture, row);
        if (!ws_mixed_admit(&call, resident, row, threadIdx.x, blockDim.x))
            continue;

        ws_mixed_adopt(job, resident, threadIdx.x, blockDim.x);
        __syncthreads();
        bool fits = job->settings.slot_count <= mixture.shared_bytes / sizeof(Stored);
        bool left = evaluate_tile(*job, Lowered{job}, Row{row, true},
                                  fits ? shared + exchange_bytes(0) : scratch, shared);
        if (left)
            ws_full_evaluate(job, row, scratch, threadIdx.x, blockDim.x);
        __syncthreads();
    }
}
