/* Choosing an executor, a tile and a block size, by estimating the time of each. The estimate reads
 * only the program's shape and the device's size, so one plan always makes the same choice. */
#include "circuit/gpu/gpu.h"

/* In microseconds, fitted to Hopper. Only their ratios matter. */
static const double LAUNCH = 1.3;
static const double SHARED_STEP = 0.12;
static const double GLOBAL_STEP = 0.4;
static const double VARIABLE_STEP = 1.5;
/* For one multiprocessor, per instruction and row. */
static const double SHARED_WORK = 0.0006;
static const double GLOBAL_WORK = 0.0012;
static const double VARIABLE_WORK = 0.005;

enum { LEVEL_THREADS = 256, THREADS_PER_UNIT = 1024, STATIC_SHARED_BYTES = 1024 };

typedef struct estimator {
    const ws_plan *plan;
    const ws_program *program;
    ws_tuning tuning;
    ws_gpu_choice best;
    double best_time;
} estimator;

static size_t width_of(const ws_program *program, uint32_t level)
{
    return program->level_ends[level] - ws_level_start(program, level);
}

/* A tile of fewer than four rows uses only a part of each sector of memory that it touches. */
static double global_work(uint32_t tile_shift)
{
    return GLOBAL_WORK * (1 + 3.0 / (1 << tile_shift));
}

static double tiles_time(const estimator *state, const ws_gpu_choice *choice)
{
    const ws_device_info *device = &state->plan->device_info;
    const ws_program *program = state->program;
    bool shared = choice->executor == WS_EXECUTOR_SHARED;
    size_t shared_bytes = STATIC_SHARED_BYTES +
                          ws_exchange_bytes(choice->threads, choice->tile_shift) +
                          (shared ? ws_values_bytes(&state->plan->settings, choice) : 0);
    if (shared_bytes > device->max_shared_bytes)
        return INFINITY;

    size_t team = choice->threads >> choice->tile_shift;
    size_t steps = 0;
    for (uint32_t level = 0; level < program->level_count; level++)
        steps += ws_divide_up(width_of(program, level), team);
    double waiting = (double)steps * (shared ? SHARED_STEP : GLOBAL_STEP) +
                     (double)ws_divide_up(program->variables, team) * VARIABLE_STEP;
    double per_row =
        program->instruction_count * (shared ? SHARED_WORK : global_work(choice->tile_shift)) +
        program->variables * VARIABLE_WORK;

    size_t tiles = ws_tile_count(state->plan->options.max_rows, choice->tile_shift);
    size_t per_unit = ws_divide_up(tiles, device->units);
    size_t together =
        WS_MIN(device->max_shared_bytes / shared_bytes, THREADS_PER_UNIT / choice->threads);
    return (double)ws_divide_up(per_unit, together) * waiting +
           (double)(per_unit << choice->tile_shift) * per_row;
}

static double levels_time(const estimator *state, const ws_gpu_choice *choice)
{
    const ws_program *program = state->program;
    uint32_t shift = choice->tile_shift;
    double waiting = 3 * LAUNCH + VARIABLE_STEP;
    for (uint32_t level = 0; level < program->level_count; level++) {
        bool merged = level && ws_level_is_narrow(program, level - 1, shift) &&
                      ws_level_is_narrow(program, level, shift);
        waiting += merged ? GLOBAL_STEP : LAUNCH;
    }

    size_t rows = ws_tile_count(state->plan->options.max_rows, shift) << shift;
    double per_row =
        program->instruction_count * global_work(shift) + program->variables * VARIABLE_WORK;
    return waiting + (double)rows * per_row / state->plan->device_info.units;
}

static void consider(estimator *state, ws_gpu_choice choice)
{
    const ws_plan *plan = state->plan;
    ws_tuning tuning = state->tuning;
    if ((plan->options.executor && plan->options.executor != choice.executor) ||
        (tuning.tile_rows && tuning.tile_rows != 1U << choice.tile_shift) ||
        (tuning.threads && tuning.threads != choice.threads))
        return;

    /* A tile of one row is always tried, so that too small a workspace gets its own error. */
    if (choice.tile_shift && choice.executor != WS_EXECUTOR_SHARED &&
        ws_values_bytes(&plan->settings, &choice) > plan->options.max_workspace_bytes / 2)
        return;

    bool levels = choice.executor == WS_EXECUTOR_LEVELS;
    if (levels && !tuning.threads && choice.threads != LEVEL_THREADS)
        return;

    double time = levels ? levels_time(state, &choice) : tiles_time(state, &choice);
    if (time < state->best_time) {
        state->best_time = time;
        state->best = choice;
    }
}

ws_status ws_gpu_choose(const ws_plan *plan, const ws_program *program, ws_tuning tuning,
                        ws_gpu_choice *choice)
{
    estimator state = {plan, program, tuning, .best_time = INFINITY};
    ws_gpu_choice next = *choice;
    for (next.executor = WS_EXECUTOR_SHARED; next.executor <= WS_EXECUTOR_LEVELS; next.executor++)
        for (next.tile_shift = 0; next.tile_shift <= WS_MOST_TILE_SHIFT; next.tile_shift++)
            for (next.threads = WS_WARP; next.threads <= WS_MOST_THREADS; next.threads *= 2)
                consider(&state, next);

    if (state.best_time == INFINITY)
        return ws_fail(WS_UNSUPPORTED, "the %s executor cannot hold this circuit's %u values on %s",
                       ws_executor_name(plan->options.executor), program->slot_count,
                       plan->device_info.name);
    *choice = state.best;
    return WS_OK;
}
