#include "circuit/gpu/bundles.h"

#include "circuit/gpu/banks.h"

enum { LONG_ENTRY = 4, SHORT_ENTRY = 2 };
static const size_t ENTRY_INDICES[WS_PLANE_COUNT] = {LONG_ENTRY, LONG_ENTRY, SHORT_ENTRY};

typedef struct packer {
    const ws_program *program;
    const ws_gpu_choice *choice;
    uint32_t width; /* Instructions per bundle. */
    size_t entry_count;
    size_t index_bytes;
    char *image;
    WS_ARRAY(ws_step) steps; /* Of one level. */
    ws_u32_array levels;     /* Per bundle so far. */
    ws_u32_array flags;

    /* In global memory. */
    uint32_t ring_slots;
    uint32_t *writers; /* Per slot, 1 more than the latest instruction to write it; or 0. */
} packer;

uint32_t ws_bundle_shift(const ws_program *program, uint32_t thread_shift)
{
    /* Padding stays within a few times the program's size, however narrow its levels are. */
    uint32_t usual_width = program->instruction_count / WS_MAX(program->level_count, 1);
    uint32_t shift = WS_MOST_TILE_SHIFT - thread_shift;
    while (shift > 1 && 1U << shift > 4 * usual_width)
        shift--;
    return shift;
}

static size_t count_bundles(const ws_program *program, uint32_t bundle_shift)
{
    size_t count = 0;
    for (uint32_t level = 0; level < program->level_count; level++)
        count += ws_divide_up(ws_level_width(program, level), (size_t)1 << bundle_shift);
    return count;
}

/* Sets bits, so that the control word can be written in parts. */
static void put(const packer *state, int plane, size_t entry, size_t place, uint32_t index)
{
    size_t at = plane * state->entry_count * LONG_ENTRY + entry * ENTRY_INDICES[plane] + place;
    if (state->index_bytes == sizeof(uint16_t))
        ((uint16_t *)state->image)[at] |= (uint16_t)index;
    else
        ((uint32_t *)state->image)[at] |= index;
}

/* The ring has an instruction's result until the one that is a ring's length later has run. */
static bool is_in_ring(const packer *state, uint32_t index, uint32_t level)
{
    return state->program->level_ends[level] - index <= state->ring_slots;
}

static uint32_t ring_index(const packer *state, uint32_t index)
{
    return index % state->ring_slots << ws_thread_shift(state->choice);
}

/* For a slot that the latest bundle reads. */
static uint32_t operand_index(packer *state, uint32_t slot)
{
    uint32_t level = state->levels.items[state->levels.count - 1];
    if (state->writers && state->writers[slot]) {
        uint32_t writer = state->writers[slot] - 1;
        if (is_in_ring(state, writer, level))
            return WS_IN_RING + ring_index(state, writer);
        if (level < WS_BUNDLE_LEVELS_AHEAD ||
            writer >= ws_level_start(state->program, level - WS_BUNDLE_LEVELS_AHEAD))
            state->flags.items[state->flags.count - 1] |= WS_BUNDLE_LATE;
    }
    return slot << ws_thread_shift(state->choice);
}

static void put_step(packer *state, size_t entry, const ws_step *step)
{
    static const struct {
        int plane;
        size_t place;
    } homes[WS_MAX_TERMS] = {
        {WS_PLANE_HEADS, 2}, {WS_PLANE_SECONDS, 0}, {WS_PLANE_RESTS, 0}, {WS_PLANE_RESTS, 2}};

    put(state, WS_PLANE_HEADS, entry, 0, step->target << ws_thread_shift(state->choice));
    for (int at = 0; at < WS_MAX_TERMS; at++) {
        ws_term term = step->instruction.terms[at];
        put(state, homes[at].plane, entry, homes[at].place, operand_index(state, term.left));
        put(state, homes[at].plane, entry, homes[at].place + 1, operand_index(state, term.right));
    }
}

static ws_status add_bundle(packer *state, uint32_t level, uint32_t terms)
{
    WS_TRY(ws_array_push(&state->levels, level));
    return ws_array_push(&state->flags,
                         (terms > 1 ? WS_BUNDLE_SECOND : 0U) | (terms > 2 ? WS_BUNDLE_REST : 0U));
}

static ws_status pack_level(packer *state, uint32_t level)
{
    const ws_program *program = state->program;
    uint32_t start = ws_level_start(program, level);
    size_t count = ws_level_width(program, level);
    WS_TRY(ws_array_reserve(&state->steps, count));

    ws_step *steps = state->steps.items;
    for (size_t at = 0; at < count; at++)
        steps[at] = (ws_step){program->instructions[start + at], program->targets[start + at]};
    if (state->choice->executor == WS_EXECUTOR_SHARED)
        ws_spread_over_banks(steps, count, WS_BANK_BYTES / ws_slot_bytes(state->choice),
                             program->instruction_count);

    size_t first_entry = state->levels.count * state->width;
    for (size_t at = 0; at < ws_round_up(count, state->width); at++) {
        if (at % state->width == 0)
            WS_TRY(add_bundle(state, level, ws_terms_run(&steps[at].instruction)));

        uint32_t step = (uint32_t)WS_MIN(at, count - 1);
        put_step(state, first_entry + at, &steps[step]);
        if (state->writers && is_in_ring(state, start + step, level))
            put(state, WS_PLANE_HEADS, first_entry + at, 1,
                WS_BUNDLE_TO_RING | ring_index(state, start + step) << WS_BUNDLE_RING_SHIFT);
    }

    for (uint32_t at = 0; state->writers && at < count; at++)
        state->writers[steps[at].target] = start + at + 1;
    return WS_OK;
}

/* No level is empty, so a warp waits for at most as many barriers as the block has warps. */
static void put_controls(const packer *state, size_t warps)
{
    const uint32_t *levels = state->levels.items;
    const uint32_t *flags = state->flags.items;
    for (size_t bundle = 0; bundle < state->levels.count; bundle++) {
        uint32_t control = flags[bundle];
        if (bundle < warps)
            control |= levels[bundle] << WS_BUNDLE_FIRST_SHIFT;
        if (bundle + warps < state->levels.count)
            control |= (levels[bundle + warps] - levels[bundle]) |
                       (flags[bundle + warps] & (WS_BUNDLE_SECOND | WS_BUNDLE_REST))
                           << WS_BUNDLE_NEXT_SHIFT;
        for (size_t entry = 0; entry < state->width; entry++)
            put(state, WS_PLANE_HEADS, bundle * state->width + entry, 1, control);
    }
}

static ws_status pack(packer *state, size_t warps)
{
    if (state->choice->executor == WS_EXECUTOR_GLOBAL) {
        state->ring_slots = ws_ring_bytes(state->choice) / ws_slot_bytes(state->choice);
        state->writers = ws_allocate(state->program->slot_count, sizeof *state->writers);
        if (!state->writers)
            return WS_NO_MEMORY;
    }

    for (uint32_t level = 0; level < state->program->level_count; level++)
        WS_TRY(pack_level(state, level));
    for (size_t warp = 0; warp < warps; warp++)
        WS_TRY(add_bundle(state, state->program->level_count, 1));
    put_controls(state, warps);
    return WS_OK;
}

ws_status ws_bundles_upload(ws_device *device, const ws_program *program,
                            const ws_gpu_choice *choice, ws_bundles *bundles)
{
    uint32_t shift = ws_bundle_shift(program, ws_thread_shift(choice));
    uint32_t warps = choice->threads / WS_WARP;
    bool shared = choice->executor == WS_EXECUTOR_SHARED;
    packer state = {program, choice, 1U << shift, (count_bundles(program, shift) + warps) << shift,
                    .index_bytes = shared ? sizeof(uint16_t) : sizeof(uint32_t)};
    if (state.entry_count > UINT32_MAX ||
        (uint64_t)program->slot_count << ws_thread_shift(choice) > WS_IN_RING)
        return ws_fail(WS_OVER_LIMIT, "%u instructions are too many for the %s executor",
                       program->instruction_count, ws_executor_name(choice->executor));

    bundles->bundling = (ws_bundling){shift, warps << shift};
    bundles->plane_stride = state.entry_count * LONG_ENTRY * state.index_bytes;
    size_t size = state.entry_count * (2 * LONG_ENTRY + SHORT_ENTRY) * state.index_bytes;
    state.image = ws_allocate(size, 1);
    ws_status status = state.image ? pack(&state, warps) : WS_NO_MEMORY;

    ws_buffer_options options = {.struct_size = sizeof options, .contents = state.image};
    if (status == WS_OK)
        status = ws_buffer_create(device, size, &options, &bundles->buffer);
    ws_free(state.image);
    ws_free(state.writers);
    ws_array_free(&state.steps);
    ws_array_free(&state.levels);
    ws_array_free(&state.flags);
    return status;
}
