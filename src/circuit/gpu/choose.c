/* Choosing an executor, a tile and a block size, by estimating the time of each. The estimate reads
 * only the program's shape and the device's size, so one plan always makes the same choice. */
#include "circuit/gpu/estimate.h"
#include "circuit/precision.h"

/* The levels executor's blocks. No other size was more than a few percent faster for any circuit.
 */
enum { LEVEL_THREADS = 128 };

enum { WIDEST_LOAD = 16, MOST_ROW_SHIFT = 2 };

typedef struct chooser {
    const ws_plan *plan;
    const ws_program *program;
    ws_tuning tuning;
    ws_gpu_choice best;
    double best_time;
} chooser;

static bool can_flow(const chooser *state, ws_format format)
{
    /* A value is its own signal, so it must be written at once. */
    return ws_program_keeps_values(state->program) && ws_value_bytes(format) == sizeof(uint64_t);
}

static bool exists(const chooser *state, const ws_gpu_choice *choice)
{
    bool levels = choice->executor == WS_EXECUTOR_LEVELS;
    uint32_t load_bytes = ws_value_bytes(choice->format) << choice->row_shift;
    if (choice->row_shift && (load_bytes != WIDEST_LOAD || choice->row_shift > choice->tile_shift))
        return false;
    if (choice->flows)
        return levels && !choice->row_shift && can_flow(state, choice->format);
    return choice->format != WS_FORMAT_COMPACT || (levels && choice->row_shift);
}

/* What a tuning asks for counts only where the format can do it. */
static bool is_wanted(const chooser *state, const ws_gpu_choice *choice)
{
    ws_tuning tuning = state->tuning;
    ws_executor executor = state->plan->options.executor;
    bool levels = choice->executor == WS_EXECUTOR_LEVELS;
    uint32_t threads = tuning.threads ? tuning.threads : levels ? LEVEL_THREADS : choice->threads;
    bool several_rows = tuning.thread_rows > 1 && choice->format != WS_FORMAT_SPLIT;
    bool flows = tuning.flows == WS_SWITCH_ON && can_flow(state, choice->format);

    return (!executor || executor == choice->executor) && threads == choice->threads &&
           (!tuning.tile_rows || tuning.tile_rows == 1U << choice->tile_shift) &&
           (!tuning.thread_rows || several_rows == (choice->row_shift > 0)) &&
           (!tuning.flows || flows == choice->flows);
}

static void consider(chooser *state, ws_gpu_choice choice)
{
    const ws_plan *plan = state->plan;
    if (!exists(state, &choice) || !is_wanted(state, &choice))
        return;

    /* A tile of one row is always tried, so that too small a workspace gets its own error. */
    if (choice.tile_shift && choice.executor != WS_EXECUTOR_SHARED &&
        ws_values_bytes(&plan->settings, &choice) > plan->options.max_workspace_bytes / 2)
        return;

    double time = ws_estimate(plan, state->program, &choice);
    if (time < state->best_time) {
        state->best_time = time;
        state->best = choice;
    }
}

static void consider_shapes(chooser *state, ws_gpu_choice next)
{
    for (next.tile_shift = 0; next.tile_shift <= WS_MOST_TILE_SHIFT; next.tile_shift++)
        for (next.row_shift = 0; next.row_shift <= MOST_ROW_SHIFT; next.row_shift++)
            for (next.threads = WS_WARP; next.threads <= WS_MOST_THREADS; next.threads *= 2)
                consider(state, next);
}

static void consider_format(chooser *state, ws_gpu_choice next)
{
    for (next.executor = WS_EXECUTOR_SHARED; next.executor <= WS_EXECUTOR_LEVELS; next.executor++)
        consider_shapes(state, next);

    next.executor = WS_EXECUTOR_LEVELS;
    next.flows = true;
    consider_shapes(state, next);
}

ws_status ws_gpu_choose(const ws_plan *plan, const ws_program *program, ws_tuning tuning,
                        ws_gpu_choice *choice)
{
    chooser state = {plan, program, tuning, .best_time = INFINITY};
    ws_settings scratch = plan->settings;
    if ((!tuning.format || tuning.format == WS_FORMAT_COMPACT) && ws_fit_compact(program, &scratch))
        consider_format(&state,
                        (ws_gpu_choice){.format = WS_FORMAT_COMPACT, .narrow = choice->narrow});
    if (tuning.format != WS_FORMAT_COMPACT || state.best_time == INFINITY)
        consider_format(&state, *choice);

    if (state.best_time == INFINITY)
        return ws_fail(WS_UNSUPPORTED, "the %s executor cannot hold this circuit's %u values on %s",
                       ws_executor_name(plan->options.executor), program->slot_count,
                       plan->device_info.name);
    *choice = state.best;
    return WS_OK;
}
