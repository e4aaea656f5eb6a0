/* Levels as a graph, with a launch for each level or for each run of narrow ones. */
#include <warmstart/graph.h>

#include "circuit/gpu/passes.h"

enum { MOST_INSTRUCTIONS_PER_THREAD = 4, FEW_ROUNDS = 24 };

typedef struct stage_launch {
    ws_stage stage;
    uint32_t blocks, threads;
} stage_launch;

typedef struct phase_state {
    WS_ARRAY(stage_launch) launches;
    ws_executable *executable; /* NULL if there are no launches. */
} phase_state;

typedef struct stages_runner {
    ws_passes passes;
    ws_buffer *program; /* The plan's. */
    phase_state phases[WS_PHASE_COUNT];
} stages_runner;

/* Without a call, the stages find the values through the runner's ws_pass. */
static ws_status launch_stages(const stages_runner *runner, ws_phase phase, ws_stream *stream,
                               const ws_call *call)
{
    const ws_passes *passes = &runner->passes;
    uint32_t tiles = call ? ws_tiles_of_call(call) : passes->most_tiles;
    for (size_t at = 0; at < runner->phases[phase].launches.count; at++) {
        const stage_launch *step = &runner->phases[phase].launches.items[at];
        ws_arg args[] = {ws_arg_bytes(&passes->tiling, sizeof passes->tiling),
                         ws_arg_opaque(&step->stage, sizeof step->stage),
                         ws_arg_read(runner->program), ws_arg_read(call ? NULL : passes->pass),
                         call ? call->args[WS_PARAMETER_WORKSPACE] : ws_arg_write(NULL)};

        /* Stages read the ws_pass before they wait, so the first must not overlap its writer. */
        ws_launch launch = {.struct_size = sizeof launch,
                            .grid = {.x = step->blocks, .y = tiles},
                            .block = {.x = step->threads},
                            .flags = at || call ? WS_LAUNCH_OVERLAP : 0,
                            .args = args,
                            .arg_count = WS_COUNT_OF(args)};
        WS_TRY(ws_stream_launch(stream, passes->levels, &launch));
    }
    return WS_OK;
}

static ws_status run_phase(const ws_passes *passes, ws_stream *stream, const ws_call *call,
                           ws_phase phase, ws_buffer *pass)
{
    const stages_runner *runner = (const stages_runner *)passes;
    if (pass && runner->phases[phase].executable)
        return ws_stream_replay(stream, runner->phases[phase].executable);
    return launch_stages(runner, phase, stream, call);
}

static void destroy(ws_runner *base)
{
    stages_runner *runner = (stages_runner *)base;
    for (int phase = 0; phase < WS_PHASE_COUNT; phase++) {
        ws_executable_release(runner->phases[phase].executable);
        ws_array_free(&runner->phases[phase].launches);
    }
    ws_passes_free(&runner->passes);
    ws_free(runner);
}

/* A wide level gets a thread for each instruction and row, until the device is full.
 * After that a thread takes a few, and fetches each while it runs the one before. */
static void share_level(const ws_plan *plan, const stages_runner *runner, uint32_t team,
                        stage_launch *step)
{
    size_t width = step->stage.end - step->stage.start;
    size_t busy_blocks = (size_t)plan->device_info.units * WS_BLOCKS_PER_UNIT;
    size_t rounds = ws_divide_up(width, team) * runner->passes.most_tiles / busy_blocks;
    size_t turns = rounds < FEW_ROUNDS ? WS_MIN(rounds + 1, 2) : MOST_INSTRUCTIONS_PER_THREAD;
    step->stage.share = team * (uint32_t)turns;
    step->blocks = (uint32_t)ws_divide_up(width, step->stage.share);
}

static ws_status plan_phase(const ws_plan *plan, const ws_program *program,
                            const ws_gpu_choice *choice, ws_phase phase)
{
    stages_runner *runner = (stages_runner *)plan->runner;
    uint32_t shift = ws_thread_shift(choice);
    uint32_t level, end_level;
    ws_phase_levels(program, phase, &level, &end_level);

    for (uint32_t end = level; level < end_level; level = end) {
        uint32_t widest = 0;
        do {
            widest = WS_MAX(widest, ws_level_width(program, end));
            end++;
        } while (end < end_level && ws_level_is_narrow(program, level, shift) &&
                 ws_level_is_narrow(program, end, shift));

        stage_launch step = {
            {level, end, ws_level_start(program, level), program->level_ends[level], widest},
            .blocks = 1,
            .threads = choice->threads};
        if (end - level > 1)
            step.threads = (uint32_t)ws_round_up((size_t)widest << shift, WS_WARP);
        else
            share_level(plan, runner, choice->threads >> shift, &step);
        WS_TRY(ws_array_push(&runner->phases[phase].launches, step));
    }
    return WS_OK;
}

static ws_status record_phase(stages_runner *runner, ws_phase phase, ws_stream *stream)
{
    if (!runner->phases[phase].launches.count)
        return WS_OK;

    ws_graph *graph = NULL;
    WS_TRY(ws_stream_begin_capture(stream, WS_CAPTURE_RELAXED));
    ws_status status = launch_stages(runner, phase, stream, NULL);
    ws_status ended = ws_stream_end_capture(stream, NULL, &graph);
    if (ended != WS_OK)
        return ended;

    if (status == WS_OK)
        status = ws_graph_instantiate(graph, &runner->phases[phase].executable);
    ws_graph_release(graph);
    return status;
}

ws_status ws_stages_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice)
{
    stages_runner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    runner->passes.base.destroy = destroy;
    runner->passes.run_phase = run_phase;
    runner->program = plan->program;
    plan->runner = &runner->passes.base;

    WS_TRY(ws_passes_prepare(plan, program, choice, &runner->passes));
    WS_TRY(ws_buffer_create(plan->device, sizeof(ws_pass), NULL, &runner->passes.pass));
    for (ws_phase phase = 0; phase < WS_PHASE_COUNT; phase++)
        WS_TRY(plan_phase(plan, program, choice, phase));

    ws_stream *stream;
    ws_status status = ws_stream_create(plan->device, NULL, &stream);
    for (ws_phase phase = 0; phase < WS_PHASE_COUNT && status == WS_OK; phase++)
        status = record_phase(runner, phase, stream);
    ws_stream_release(stream);
    return status;
}
