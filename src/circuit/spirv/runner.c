/* From a program to a number format, an executor and a workspace; and from a call to its parts. */
#include "circuit/precision.h"
#include "circuit/spirv/spirv.h"

enum {
    TILE_ALIGNMENT_WORDS = 32,
    GROUPS_PER_UNIT = 8,
    MOST_LOADING_GROUPS = 64,
    /* Mesa's lavapipe silently leaves all of a thread's loops after 65,535 turns between them. The
     * rest is for the short loops that nothing counts. */
    SOFTWARE_TURNS = 60000
};

/* Drivers work out a byte's place in a binding with 32 bits, and some with a sign. */
static const size_t MOST_BINDING_BYTES = INT32_MAX;

typedef struct spirv_runner {
    ws_runner base;
    const ws_device_info *device; /* The plan's. */
    ws_buffer *settings;
    uint32_t tile_shift;
    size_t most_rows; /* Of a part. */
    ws_kernel *tile;  /* NULL for the levels executor. */
    ws_spirv_levels levels;
    ws_spirv_leftovers leftovers;
} spirv_runner;

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const spirv_runner *runner = (spirv_runner *)base;
    size_t rows = call->settings.row_count;
    size_t most_rows = runner->most_rows;
    WS_TRY(ws_spirv_fit_tables(runner->device, call, &most_rows));

    for (size_t first = 0; first < rows; first += most_rows) {
        ws_spirv_part part;
        ws_spirv_bind_part(runner->device, call, runner->settings, first,
                           WS_MIN(most_rows, rows - first), &part);
        part.tiles = (uint32_t)ws_divide_up(part.call.row_count, (size_t)1 << runner->tile_shift);
        WS_TRY(runner->tile ? ws_spirv_launch(stream, runner->tile, &part, 1, part.tiles)
                            : ws_spirv_levels_run(&runner->levels, stream, &part));
        WS_TRY(ws_spirv_leftovers_run(&runner->leftovers, stream, &part));
    }
    return WS_OK;
}

static void destroy(ws_runner *base)
{
    spirv_runner *runner = (spirv_runner *)base;
    ws_spirv_leftovers_free(&runner->leftovers);
    ws_spirv_levels_free(&runner->levels);
    ws_kernel_release(runner->tile);
    ws_buffer_release(runner->settings);
    ws_free(runner);
}

static ws_u32 word_at(ws_u64 offset)
{
    return (ws_u32)(offset / sizeof(uint32_t));
}

static ws_spirv_settings describe(const ws_plan *plan, const ws_program *program,
                                  const ws_spirv_choice *choice)
{
    const ws_settings *settings = &plan->settings;
    size_t tile_words = ws_round_up(ws_spirv_tile_words(program, choice), TILE_ALIGNMENT_WORDS);
    return (ws_spirv_settings){
        .noise = settings->limits.noise,
        .f64_noise = settings->f64_noise,
        .lowest = (int)settings->limits.lowest,
        .highest = (int)settings->limits.highest,
        .machine = {.targets_at = word_at(settings->targets_offset),
                    .level_ends_at = word_at(settings->level_ends_offset),
                    .tile_words = choice->shared_words ? 0 : (ws_u32)tile_words,
                    .tile_shift = choice->tile_shift,
                    .spare_bits = settings->spare_bits,
                    .bias = settings->bias},
        .root_slots_at = word_at(settings->root_slots_offset),
        .adjoint_slots_at = word_at(settings->adjoint_slots_offset),
        .variables = program->variables,
        .root_count = program->root_count,
        .seed_count = program->seed_count,
        .slot_count = program->slot_count,
        .forward_levels = program->forward_levels,
        .forward_instructions = ws_level_start(program, program->forward_levels),
        .instruction_count = program->instruction_count,
        .is_f32 = settings->is_f32,
        .smoothed = settings->smooth,
        .narrow = choice->narrow,
    };
}

/* The workspace has the tiles, then the summaries, then the flags. The full format takes the place
 * of the first two. */
static ws_status lay_out(ws_plan *plan, const ws_spirv_choice *choice, spirv_runner *runner,
                         ws_spirv_settings *settings)
{
    const ws_device_info *device = &plan->device_info;
    const size_t word = sizeof(uint64_t);
    size_t tile_rows = (size_t)1 << choice->tile_shift;
    size_t tile_words = settings->machine.tile_words;
    size_t full_words =
        WS_FULL_STATE_WORDS + (size_t)settings->slot_count * WS_FULL_WORDS + settings->root_count;
    size_t tiles = WS_MIN(ws_divide_up(plan->options.max_rows, tile_rows), device->max_grid[1]);

    size_t row_groups = 0;
    if (choice->executor == WS_EXECUTOR_LEVELS)
        row_groups =
            WS_MIN(ws_divide_up(WS_MAX(settings->variables, 1) * tile_rows, choice->threads),
                   ws_divide_up((size_t)device->units * GROUPS_PER_UNIT, tiles));
    size_t loading_groups = WS_MIN(row_groups, MOST_LOADING_GROUPS);
    size_t fast_words = tile_words + tile_rows * loading_groups * WS_PART_WORDS;

    /* However few tiles there are, one row must fit in the full format. */
    size_t spare_words = full_words - WS_MIN(full_words, fast_words);
    WS_TRY(ws_plan_fit(plan, (fast_words + tile_rows) * word, spare_words * word, tiles, &tiles));
    runner->most_rows = tiles * tile_rows;

    size_t room = plan->options.max_workspace_bytes / word - runner->most_rows;
    size_t full_rows = WS_MIN(WS_MIN(plan->options.max_rows, runner->most_rows), device->units);
    if (!choice->shared_words)
        room = WS_MAX(tiles * fast_words, full_words);
    full_rows = WS_MIN(full_rows, room / full_words);

    runner->leftovers.groups = (uint32_t)full_rows;
    runner->levels = (ws_spirv_levels){.machine = settings->machine,
                                       .most_tiles = (uint32_t)tiles,
                                       .loading_groups = (uint32_t)loading_groups,
                                       .finishing_groups = (uint32_t)row_groups};
    settings->full_row_words = (ws_u32)full_words;
    settings->loading_groups = (ws_u32)loading_groups;
    settings->summaries_at = (ws_u32)(tiles * tile_words);
    settings->flags_at = (ws_u32)WS_MAX(tiles * fast_words, full_rows * full_words);
    plan->info.workspace_bytes = (settings->flags_at + runner->most_rows) * word;
    return WS_OK;
}

static ws_status choose(ws_plan *plan, const ws_program *program, ws_tuning tuning,
                        ws_spirv_choice *choice)
{
    const ws_device_info *device = &plan->device_info;
    uint32_t most_turns = device->features & WS_FEATURE_SOFTWARE ? SOFTWARE_TURNS : UINT32_MAX;
    *choice =
        (ws_spirv_choice){.format = ws_choose_format(program, &plan->settings, tuning.format),
                          .narrow = program->slot_count <= UINT16_MAX + 1 && !tuning.wide_operands,
                          .most_turns = tuning.most_turns ? tuning.most_turns : most_turns};

    size_t most_bytes = WS_MIN(device->max_binding_bytes, MOST_BINDING_BYTES);
    size_t program_bytes =
        ws_program_layout(program, choice->narrow ? sizeof(uint16_t) : sizeof(uint32_t)).size;
    if (program_bytes > most_bytes)
        return ws_fail(WS_OVER_LIMIT,
                       "the lowered circuit takes %zu bytes, but %s reaches only %zu",
                       program_bytes, device->name, most_bytes);

    plan->options.max_workspace_bytes = WS_MIN(plan->options.max_workspace_bytes, most_bytes);
    return ws_spirv_choose(plan, program, tuning, choice);
}

ws_status ws_spirv_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning)
{
    ws_spirv_choice choice;
    WS_TRY(choose(plan, program, tuning, &choice));
    WS_TRY(ws_plan_upload(plan, program, choice.narrow));

    spirv_runner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    *runner =
        (spirv_runner){{enqueue, destroy}, &plan->device_info, .tile_shift = choice.tile_shift};
    plan->runner = &runner->base;
    plan->info.executor = choice.executor;
    plan->settings.tile_shift = choice.tile_shift;

    ws_spirv_settings settings = describe(plan, program, &choice);
    ws_buffer_options options = {.struct_size = sizeof options, .contents = &settings};
    WS_TRY(lay_out(plan, &choice, runner, &settings));
    WS_TRY(ws_buffer_create(plan->device, sizeof settings, &options, &runner->settings));
    WS_TRY(ws_spirv_leftovers_prepare(plan, program, &choice, &runner->leftovers));
    if (choice.executor != WS_EXECUTOR_LEVELS)
        return ws_spirv_load_kernel(plan, &choice, WS_SHADER_TILE, choice.threads, &runner->tile);

    WS_TRY(ws_plan_create_workspace(plan));
    return ws_spirv_levels_prepare(plan, program, &choice, &runner->levels);
}
