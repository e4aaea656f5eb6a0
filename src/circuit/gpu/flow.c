/* Levels as one launch, in which each thread waits for just its operands: see pass_flow.cu. */
#include "circuit/gpu/passes.h"

/* A block starts to poll when the level that is this far ahead of its own has got as far. */
enum { GATE_LEVELS = 3 };

typedef WS_ARRAY(ws_chunk) chunk_array;

typedef struct flow_runner {
    ws_passes passes;
    ws_buffer *chunks;
    uint32_t threads;
    uint32_t first_value;
    uint32_t forward_chunks, chunk_count;
} flow_runner;

static ws_status run_phase(const ws_passes *passes, ws_stream *stream, const ws_call *call,
                           ws_phase phase, ws_buffer *pass)
{
    (void)pass;
    const flow_runner *runner = (const flow_runner *)passes;
    uint32_t first = phase == WS_PHASE_BACKWARD ? runner->forward_chunks : 0;
    uint32_t end = phase == WS_PHASE_FORWARD ? runner->forward_chunks : runner->chunk_count;
    if (first == end)
        return WS_OK;

    ws_arg args[] = {ws_arg_bytes(&passes->tiling, sizeof passes->tiling),
                     call->args[WS_PARAMETER_PROGRAM],
                     ws_arg_range(WS_ARG_READ, runner->chunks, first * sizeof(ws_chunk), WS_TO_END),
                     call->args[WS_PARAMETER_WORKSPACE],
                     ws_arg_u32(runner->first_value),
                     ws_arg_u32(phase == WS_PHASE_BACKWARD)};
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = end - first, .y = ws_tiles_of_call(call)},
                        .block = {.x = runner->threads},
                        .flags = WS_LAUNCH_OVERLAP,
                        .args = args,
                        .arg_count = WS_COUNT_OF(args)};
    return ws_stream_launch(stream, passes->levels, &launch);
}

static void destroy(ws_runner *base)
{
    flow_runner *runner = (flow_runner *)base;
    ws_buffer_release(runner->chunks);
    ws_passes_free(&runner->passes);
    ws_free(runner);
}

static uint32_t gate_of(const ws_program *program, uint32_t level, uint64_t place)
{
    if (level < GATE_LEVELS)
        return 0;

    uint32_t earlier = level - GATE_LEVELS;
    uint64_t as_far = place * ws_level_width(program, earlier) / ws_level_width(program, level);
    return program->targets[ws_level_start(program, earlier) + as_far];
}

static ws_status cut_chunks(flow_runner *runner, const ws_program *program, uint32_t team,
                            chunk_array *chunks)
{
    for (uint32_t level = 0; level < program->level_count; level++) {
        uint32_t start = ws_level_start(program, level);
        uint32_t end = program->level_ends[level];
        for (uint32_t at = start; at < end; at += team)
            WS_TRY(ws_array_push(chunks, (ws_chunk){at, WS_MIN(at + team, end),
                                                    gate_of(program, level, at - start)}));
        if (level < program->forward_levels)
            runner->forward_chunks = (uint32_t)chunks->count;
    }
    runner->chunk_count = (uint32_t)chunks->count;
    return WS_OK;
}

ws_status ws_flow_prepare(ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice)
{
    flow_runner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    runner->passes.base.destroy = destroy;
    runner->passes.run_phase = run_phase;
    runner->threads = choice->threads;
    runner->first_value = ws_input_count(program);
    plan->runner = &runner->passes.base;
    WS_TRY(ws_passes_prepare(plan, program, choice, &runner->passes));

    chunk_array chunks = {0};
    ws_status status = cut_chunks(runner, program, choice->threads >> choice->tile_shift, &chunks);
    ws_buffer_options options = {.struct_size = sizeof options, .contents = chunks.items};
    if (status == WS_OK)
        status = ws_buffer_create(plan->device, chunks.count * sizeof(ws_chunk), &options,
                                  &runner->chunks);
    plan->info.program_bytes += chunks.count * sizeof(ws_chunk);
    ws_array_free(&chunks);
    return status;
}
