/* Choosing an executor, a tile and a block size, by estimating the time of each. The estimate reads
 * only the program's shape and the device's size, so one plan always makes the same choice. */
#include "circuit/gpu/gpu.h"

/* Microseconds, from a least-squares fit to every choice's time on an H200, for circuits of 2
 * thousand to 800 thousand products and batches of 1 to 4096. Work is that of one multiprocessor.
 */
typedef struct costs {
    double start;
    double step;          /* Of a block through one level, or a part of it. */
    double variable_step; /* Of a block through the inputs and the gradients. */
    double product;       /* Per row. */
    double fetch;         /* Per product and tile. */
    double warp_step;     /* What each warp adds to a step, busy or not. */
    double variable;      /* Per row. */
} costs;

static const costs SHARED = {6.9, 0.21, 2.4, 5.6e-5, 9.1e-5, 0.0098, 0.0032};
static const costs GLOBAL = {2.7, 0.42, 2.5, 1.4e-4, 2.3e-4, 0.0077, 0.0046};
static const costs LEVELS = {8.0, 0.55, 0, 3.6e-4, 1.3e-3, 0, 0.013};
static const double LAUNCH = 1.5;
static const double NARROW_INSTRUCTION = 2.8e-4; /* Per row, in a level that one block runs. */

/* A block that has its multiprocessor to itself leaves it idle at every barrier. */
static const double ALONE = 1.15;

enum { LEVEL_THREADS = 128, LEVEL_TEAM = 8, THREADS_PER_UNIT = 1024, STATIC_SHARED_BYTES = 1024 };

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

static double work_of_tile(const ws_program *program, const costs *cost, uint32_t tile_shift)
{
    double row = (double)program->term_count * cost->product + program->variables * cost->variable;
    return row * (1 << tile_shift) + (double)program->term_count * cost->fetch;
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
    const costs *cost = shared ? &SHARED : &GLOBAL;
    double waiting = (double)steps * cost->step +
                     (double)ws_divide_up(program->variables, team) * cost->variable_step;
    double work = work_of_tile(program, cost, choice->tile_shift) +
                  (double)steps * choice->threads / WS_WARP * cost->warp_step;

    size_t tiles = ws_tile_count(state->plan->options.max_rows, choice->tile_shift);
    size_t per_unit = ws_divide_up(tiles, device->units);
    size_t together =
        WS_MIN(device->max_shared_bytes / shared_bytes, THREADS_PER_UNIT / choice->threads);
    double time = (double)ws_divide_up(per_unit, together) * waiting + (double)per_unit * work;
    return cost->start +
           time * (choice->threads == THREADS_PER_UNIT && tiles > device->units / 2 ? ALONE : 1);
}

static double levels_time(const estimator *state, const ws_gpu_choice *choice)
{
    const ws_program *program = state->program;
    uint32_t shift = choice->tile_shift;
    uint32_t merged = 0;
    size_t narrow_instructions = 0;
    for (uint32_t level = 0; level < program->level_count; level++) {
        if (ws_level_is_narrow(program, level, shift)) {
            narrow_instructions += width_of(program, level);
            merged += level && ws_level_is_narrow(program, level - 1, shift);
        }
    }

    size_t tiles = ws_tile_count(state->plan->options.max_rows, shift);
    uint32_t units = state->plan->device_info.units;
    return LEVELS.start + (program->level_count - merged) * LAUNCH + merged * LEVELS.step +
           (double)(ws_divide_up(tiles, units) * narrow_instructions << shift) *
               NARROW_INSTRUCTION +
           (double)tiles * work_of_tile(program, &LEVELS, shift) / units;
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
    if (levels && !tuning.threads &&
        choice.threads != WS_MAX(LEVEL_THREADS, (uint32_t)LEVEL_TEAM << choice.tile_shift))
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
