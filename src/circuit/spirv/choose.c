/* Choosing an executor, a tile and a workgroup size, by estimating the time of each. The estimate
 * reads only the program's shape and the device's size, so one plan always makes the same choice.
 */
#include "circuit/spirv/spirv.h"

/* Microseconds, fitted to the times of some 500 choices on an H200, for circuits of 2
 * thousand to 4 million products and batches of 1 to 4096. Work is that of one multiprocessor. */
typedef struct costs {
    double step;          /* Of a workgroup through one level, or a part of it. */
    double variable_step; /* Of a workgroup through the inputs and the gradients. */
    double product;       /* Per row. */
    double fetch;         /* Per product and tile. */
    double thread_step;   /* What each thread adds to a step, busy or not. */
    double variable;      /* Per row. */
} costs;

static const costs SHARED = {0.27, 2.2, 1.6e-5, 3.1e-5, 2.2e-4, 0.0085};
static const costs GLOBAL = {0.40, 2.1, 1.1e-4, 3.1e-4, 3.3e-4, 0.0060};
static const costs LEVELS = {0.62, 0, 2.7e-4, 7.4e-4, 0, 0.010};
static const double DISPATCH = 4; /* Each that the levels executor has. */

enum {
    LEVEL_THREADS = 128,
    LEVEL_TEAM = 8,
    NARROW_STEPS = 2,
    THREADS_PER_UNIT = 1024,
    SHARED_BYTES_PER_UNIT = 200 << 10,
    EXCHANGE_WORDS = WS_EXCHANGE_PARTS * WS_PART_WORDS,
    SHARED_WORDS_STEP = 512, /* Each size is another kernel. */
    JOINING_TURNS = 64
};

typedef struct estimator {
    const ws_plan *plan;
    const ws_program *program;
    ws_tuning tuning;
    ws_spirv_choice best;
    double best_time;
} estimator;

bool ws_spirv_level_is_narrow(const ws_program *program, const ws_spirv_choice *choice,
                              uint32_t level)
{
    return (size_t)ws_level_width(program, level) << choice->tile_shift <=
           (size_t)choice->most_threads * NARROW_STEPS;
}

size_t ws_spirv_row_turns(const ws_program *program, size_t team)
{
    return 2 * ws_divide_up(program->variables, team) +
           3 * ws_divide_up(program->root_count, team) + JOINING_TURNS;
}

static double work_of_tile(const ws_program *program, const costs *cost, uint32_t tile_shift)
{
    double row = (double)program->term_count * cost->product + program->variables * cost->variable;
    return row * (1 << tile_shift) + (double)program->term_count * cost->fetch;
}

static size_t tiles_per_unit(const ws_plan *plan, uint32_t tile_shift)
{
    return ws_divide_up(plan->options.max_rows, (size_t)plan->device_info.units << tile_shift);
}

static double tiles_time(const estimator *state, const ws_spirv_choice *choice)
{
    const ws_program *program = state->program;
    size_t team = choice->threads >> choice->tile_shift;
    size_t steps = 0;
    for (uint32_t level = 0; level < program->level_count; level++)
        steps += ws_divide_up(ws_level_width(program, level), team);
    if (steps + ws_spirv_row_turns(program, team) > choice->most_turns)
        return INFINITY;

    const costs *cost = choice->shared_words ? &SHARED : &GLOBAL;
    double waiting = (double)steps * cost->step +
                     (double)ws_divide_up(program->variables, team) * cost->variable_step;
    double work = work_of_tile(program, cost, choice->tile_shift) +
                  (double)steps * choice->threads * cost->thread_step;

    size_t shared_bytes = ((size_t)choice->shared_words + EXCHANGE_WORDS) * sizeof(uint64_t);
    size_t together =
        WS_MIN(SHARED_BYTES_PER_UNIT / shared_bytes, THREADS_PER_UNIT / choice->threads);
    size_t per_unit = tiles_per_unit(state->plan, choice->tile_shift);
    return (double)ws_divide_up(per_unit, WS_MAX(together, 1)) * waiting + (double)per_unit * work;
}

static double levels_time(const estimator *state, const ws_spirv_choice *choice)
{
    const ws_program *program = state->program;
    uint32_t shift = choice->tile_shift;
    if (ws_spirv_row_turns(program, choice->threads >> shift) > choice->most_turns)
        return INFINITY;

    size_t dispatches = 2 + program->level_count;
    size_t steps = 0;
    for (uint32_t level = 0; level < program->level_count; level++) {
        if (ws_spirv_level_is_narrow(program, choice, level)) {
            steps +=
                ws_divide_up((size_t)ws_level_width(program, level) << shift, choice->most_threads);
            dispatches -= level && ws_spirv_level_is_narrow(program, choice, level - 1);
        }
    }

    size_t tiles = ws_divide_up(state->plan->options.max_rows, (size_t)1 << shift);
    return (double)dispatches * DISPATCH +
           (double)(steps * tiles_per_unit(state->plan, shift)) * LEVELS.step +
           (double)tiles * work_of_tile(program, &LEVELS, shift) / state->plan->device_info.units;
}

/* False if the values do not fit. A software device always takes all, which saves it compiling. */
static bool take_shared_memory(const estimator *state, ws_spirv_choice *choice)
{
    const ws_device_info *device = &state->plan->device_info;
    size_t room = device->max_shared_bytes / sizeof(uint64_t) - EXCHANGE_WORDS;
    size_t words = ws_spirv_tile_words(state->program, choice);
    size_t taken =
        device->features & WS_FEATURE_SOFTWARE ? room : ws_round_up(words, SHARED_WORDS_STEP);
    choice->shared_words = (uint32_t)WS_MIN(taken, room);
    return words <= room;
}

static void consider(estimator *state, ws_spirv_choice choice)
{
    const ws_plan *plan = state->plan;
    ws_tuning tuning = state->tuning;
    if ((plan->options.executor && plan->options.executor != choice.executor) ||
        (tuning.tile_rows && tuning.tile_rows != 1U << choice.tile_shift) ||
        (tuning.threads && WS_MIN(tuning.threads, choice.most_threads) != choice.threads))
        return;

    /* A tile of one row is always tried, so that too small a workspace gets its own error. */
    size_t tile_bytes = ws_spirv_tile_words(state->program, &choice) * sizeof(uint64_t);
    if (choice.executor == WS_EXECUTOR_SHARED
            ? !take_shared_memory(state, &choice)
            : choice.tile_shift && tile_bytes > plan->options.max_workspace_bytes / 2)
        return;

    bool levels = choice.executor == WS_EXECUTOR_LEVELS;
    uint32_t level_threads = WS_MAX(LEVEL_THREADS, (uint32_t)LEVEL_TEAM << choice.tile_shift);
    if (levels && !tuning.threads && choice.threads != WS_MIN(level_threads, choice.most_threads))
        return;

    double time = levels ? levels_time(state, &choice) : tiles_time(state, &choice);
    if (time < state->best_time) {
        state->best_time = time;
        state->best = choice;
    }
}

/* A software device runs a workgroup on one core, and gains nothing from a larger one. */
static uint32_t most_threads(const ws_device_info *device, ws_tuning tuning)
{
    uint32_t most = device->features & WS_FEATURE_SOFTWARE
                        ? WS_MAX(tuning.threads, WS_SPIRV_LEAST_THREADS)
                        : WS_SPIRV_MOST_THREADS;
    while (most > WS_MIN(device->max_block_threads, device->max_block[0]))
        most /= 2;
    return most;
}

ws_status ws_spirv_choose(const ws_plan *plan, const ws_program *program, ws_tuning tuning,
                          ws_spirv_choice *choice)
{
    estimator state = {plan, program, tuning, .best_time = INFINITY};
    ws_spirv_choice next = *choice;
    next.most_threads = most_threads(&plan->device_info, tuning);
    for (next.executor = WS_EXECUTOR_SHARED; next.executor <= WS_EXECUTOR_LEVELS; next.executor++)
        for (next.tile_shift = 0; next.tile_shift <= WS_SPIRV_MOST_TILE_SHIFT; next.tile_shift++)
            for (next.threads = WS_SPIRV_LEAST_THREADS; next.threads <= next.most_threads;
                 next.threads *= 2)
                consider(&state, next);

    if (state.best_time == INFINITY)
        return ws_fail(WS_UNSUPPORTED,
                       "the %s executor cannot run this circuit's %u values and %u levels on %s",
                       ws_executor_name(plan->options.executor), program->slot_count,
                       program->level_count, plan->device_info.name);
    *choice = state.best;
    return WS_OK;
}
