#include "circuit/lowering/draft.h"

enum {
    ARRAY_ALIGNMENT = 128,
    LARGE_PROGRAM = 32768,
    NARROW_LEVEL = 256,
    WIDE_LEVEL = 1000,
    SHARED_SLOTS = 28000,
    SPARE_LEVELS = 2 /* Kernels read this far ahead. */
};

static size_t after(size_t offset, size_t count, size_t element_bytes)
{
    return ws_round_up(offset + count * element_bytes, ARRAY_ALIGNMENT);
}

ws_layout ws_program_layout(const ws_program *program, size_t slot_bytes)
{
    ws_layout layout;
    layout.targets = after(0, program->instruction_count, slot_bytes * 2 * WS_MAX_TERMS);
    layout.level_ends = after(layout.targets, program->instruction_count, slot_bytes);
    layout.root_slots =
        after(layout.level_ends, (size_t)program->level_count + SPARE_LEVELS, sizeof(uint32_t));
    layout.adjoint_slots = after(layout.root_slots, program->root_count, sizeof(uint32_t));
    layout.size = after(layout.adjoint_slots, ws_adjoint_count(program), sizeof(uint32_t));
    return layout;
}

void ws_program_place_arrays(ws_program *program)
{
    ws_layout layout = ws_program_layout(program, sizeof(uint32_t));
    char *start = program->memory + WS_PROGRAM_HEADER_BYTES;
    program->instructions = (ws_instruction *)start;
    program->targets = (uint32_t *)(start + layout.targets);
    program->level_ends = (uint32_t *)(start + layout.level_ends);
    program->root_slots = (uint32_t *)(start + layout.root_slots);
    program->adjoint_slots = (uint32_t *)(start + layout.adjoint_slots);
}

static double largest_of(const double *counts, const uint32_t *values, size_t count)
{
    double largest = 0;
    for (size_t at = 0; at < count; at++)
        largest = WS_MAX(largest, counts[values[at]]);
    return largest;
}

/* All terms are positive, so a sum's relative error is at most its worst term's, and a product's is
 * the sum of its factors'. A marginal is a weight times an adjoint over a root. */
static ws_status count_roundings(const ws_draft *draft, ws_program *program)
{
    double *counts = ws_allocate(draft->levels.count, sizeof *counts);
    if (!counts)
        return WS_NO_MEMORY;

    for (uint32_t value = WS_ID_FIRST_LITERAL; value < draft->input_count; value++)
        counts[value] = 1;
    for (size_t index = 0; index < draft->instructions.count; index++) {
        const ws_term *terms = draft->instructions.items[index].terms;
        double worst = 0;
        WS_UNROLL_TERMS
        for (int at = 0; at < WS_MAX_TERMS; at++)
            worst = WS_MAX(worst, counts[terms[at].left] + counts[terms[at].right]);
        counts[draft->input_count + index] = worst + 1;
    }

    program->root_roundings = largest_of(counts, draft->roots, program->root_count);
    program->roundings = 2 + program->root_roundings;
    if (draft->adjoints)
        program->roundings += largest_of(counts, draft->adjoints, 2 * (size_t)program->variables);
    ws_free(counts);
    return WS_OK;
}

/* A flow takes as long over a level as one block takes over WIDE_LEVEL instructions in shared
 * memory. So a narrower program keeps its values only if it would not fit there anyway. */
static ws_status settle_slots(ws_lowering how, ws_program *program)
{
    size_t count = program->instruction_count;
    size_t width = how.few_rows && count >= LARGE_PROGRAM ? count / program->level_count : 0;
    if (how.keep_values || width >= WIDE_LEVEL)
        return WS_OK;
    return ws_program_reuse_slots(program, width < NARROW_LEVEL ? UINT32_MAX : SHARED_SLOTS);
}

static ws_status lower(const ws_circuit *circuit, ws_lowering how, ws_draft *draft,
                       ws_program *program)
{
    /* Room that is not used costs no memory, where growing an array costs a copy in fresh pages. */
    size_t expected = circuit->gates.count * (how.gradients ? 2 : 1);
    WS_TRY(ws_draft_init(draft, ws_first_gate_id(circuit) + program->seed_count, expected));
    WS_TRY(ws_lower_forward(circuit, draft));
    if (how.gradients) {
        if (how.staged || program->seed_count)
            draft->earliest = draft->forward_levels;
        WS_TRY(ws_lower_backward(circuit, draft));
    }
    WS_TRY(count_roundings(draft, program));
    return ws_schedule(draft, program);
}

ws_status ws_lower(const ws_circuit *circuit, ws_lowering how, ws_program *program)
{
    uint32_t root_count = (uint32_t)circuit->roots.count;
    *program = (ws_program){
        .variables = circuit->variables,
        .used_variables = circuit->used_variables,
        .root_count = root_count,
        .has_gradients = how.gradients,
        .seed_count = how.gradients && root_count > 1 ? root_count : 0,
    };

    ws_draft draft;
    ws_status status = lower(circuit, how, &draft, program);
    ws_draft_free(&draft);
    return status == WS_OK ? settle_slots(how, program) : status;
}

void ws_program_free(ws_program *program)
{
    if (program->memory)
        program->free_memory(program->memory);
    *program = (ws_program){0};
}
