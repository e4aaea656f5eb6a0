// The shared and the global executor: a block takes a tile of rows from inputs to gradients.
// WS_IN_SHARED says where the values are.
#include "leftovers.cuh"
#include "rows.cuh"

// Evaluates the tile's rows that the fast format could not hold. `flags` is shared memory.
WS_INLINE void evaluate_leftovers(const ws_job &job, ws_u64 tile, bool leftover, bool *flags,
                                  void *scratch)
{
    if (!__syncthreads_or(leftover))
        return;

    const ws_settings &settings = job.settings;
    ws_u32 rows = 1u << settings.tile_shift;
    if (threadIdx.x < rows)
        flags[threadIdx.x] = leftover;
    __syncthreads();

    for (ws_u32 row = 0; row < rows; row++)
        if (flags[row])
            evaluate_leftover(job, (tile << settings.tile_shift) + row, scratch);
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(1024) evaluate_tiles(WS_JOB_PARAMETERS)
{
    extern __shared__ __align__(16) char shared[];
    const ws_job job = WS_JOB;
    char *exchange = shared;
    char *scratch = workspace + blockIdx.x * settings.tile_bytes;
    ws_u32 exchange_bytes = (blockDim.x / 32 * (ws_u32)sizeof(ws_verdict)) << settings.tile_shift;

    Values values = values_at(settings, WS_IN_SHARED ? shared + exchange_bytes : scratch);
    Team team = block_team(settings.tile_shift);
    Instructions instructions = {ws_job_operands(&job), ws_job_targets(&job),
                                 ws_job_level_ends(&job)};

    // Without seeds, the gradient's levels need nothing from the roots, and run with theirs.
    bool gradients = ws_job_wants_gradients(&job);
    bool seed = WS_MANY_ROOTS && gradients;
    ws_u32 first_levels = gradients && !seed ? settings.level_count : settings.forward_levels;

    for (ws_u64 tile = blockIdx.x; tile << settings.tile_shift < settings.row_count;
         tile += gridDim.x) {
        Row row = row_of(settings, tile);
        offer(load_inputs(job, row, values, team), exchange, settings.tile_shift);
        __syncthreads();
        run_levels<false>(instructions, values, team, 0, first_levels);
        __syncthreads();

        ws_verdict verdict = settle_roots(job, row, values, exchange, true, seed);
        if (seed) {
            __syncthreads();
            run_levels<false>(instructions, values, team, first_levels, settings.level_count);
            __syncthreads();
        }

        write_gradients(job, row, values, team, verdict);
        evaluate_leftovers(job, tile, row.real && !ws_verdict_holds(verdict), (bool *)exchange,
                           scratch);
    }
}
