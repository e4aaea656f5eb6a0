/* Putting a draft's instructions in order, and its values in slots. */
#include <string.h>

#include "circuit/lowering/draft.h"

#define NEVER_FREED UINT32_MAX

typedef struct scheduler {
    ws_program *program;
    bool keep_values;
    size_t value_count;
    uint32_t *slots;      /* Per value. */
    uint32_t *last_reads; /* Per value, the last instruction that reads it. */
    ws_u32_array free_slots;
} scheduler;

static size_t bucket_of(const ws_draft *draft, uint32_t index)
{
    size_t level = draft->levels.items[draft->input_count + index] - 1;
    return level * WS_MAX_TERMS + WS_MAX_TERMS - ws_term_count(&draft->instructions.items[index]);
}

/* Leaves the operands and the targets as the ids of values. */
static ws_status sort_instructions(const ws_draft *draft, ws_program *program)
{
    size_t bucket_count = (size_t)program->level_count * WS_MAX_TERMS;
    uint32_t *next = ws_allocate(bucket_count + 1, sizeof *next);
    if (!next)
        return WS_NO_MEMORY;

    for (uint32_t index = 0; index < program->instruction_count; index++)
        next[bucket_of(draft, index) + 1]++;
    for (size_t bucket = 1; bucket <= bucket_count; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t level = 0; level < program->level_count; level++)
        program->level_ends[level] = next[(level + 1) * WS_MAX_TERMS];

    for (uint32_t index = 0; index < program->instruction_count; index++) {
        uint32_t at = next[bucket_of(draft, index)]++;
        program->instructions[at] = draft->instructions.items[index];
        program->targets[at] = draft->input_count + index;
        program->term_count += ws_term_count(&draft->instructions.items[index]);
    }
    ws_free(next);
    return WS_OK;
}

static ws_status find_last_reads(scheduler *state)
{
    const ws_program *program = state->program;
    uint32_t *last_reads = state->last_reads = ws_allocate(state->value_count, sizeof *last_reads);
    if (!last_reads)
        return WS_NO_MEMORY;

    for (uint32_t index = 0; index < program->instruction_count; index++) {
        const ws_term *terms = program->instructions[index].terms;
        for (int at = 0; at < WS_MAX_TERMS; at++)
            last_reads[terms[at].left] = last_reads[terms[at].right] = index;
    }

    last_reads[WS_ID_FALSE] = last_reads[WS_ID_TRUE] = NEVER_FREED;
    for (uint32_t root = 0; root < program->root_count; root++)
        last_reads[program->root_slots[root]] = NEVER_FREED;
    for (uint32_t literal = 0; literal < ws_adjoint_count(program); literal++)
        last_reads[program->adjoint_slots[literal]] = last_reads[WS_ID_FIRST_LITERAL + literal] =
            NEVER_FREED;
    return WS_OK;
}

static void place_operand(scheduler *state, uint32_t index, uint32_t *operand)
{
    uint32_t value = *operand;
    *operand = state->slots[value];
    if (state->last_reads[value] == index && !state->keep_values) {
        state->last_reads[value] = NEVER_FREED;
        state->free_slots.items[state->free_slots.count++] = *operand;
    }
}

/* Targets are placed first: a slot that this level reads is free only for the next. */
static void place_level(scheduler *state, uint32_t start, uint32_t end)
{
    ws_program *program = state->program;
    ws_u32_array *free_slots = &state->free_slots;
    for (uint32_t index = start; index < end; index++) {
        uint32_t slot =
            free_slots->count ? free_slots->items[--free_slots->count] : program->slot_count++;
        state->slots[program->targets[index]] = slot;
        program->targets[index] = slot;
    }

    for (uint32_t index = start; index < end; index++) {
        ws_term *terms = program->instructions[index].terms;
        for (int at = 0; at < WS_MAX_TERMS; at++) {
            place_operand(state, index, &terms[at].left);
            place_operand(state, index, &terms[at].right);
        }
    }
}

static ws_status place_values(scheduler *state)
{
    ws_program *program = state->program;
    uint32_t *slots = state->slots = ws_allocate(state->value_count, sizeof *slots);
    if (!slots)
        return WS_NO_MEMORY;
    WS_TRY(find_last_reads(state));
    WS_TRY(ws_array_reserve(&state->free_slots, state->value_count));

    program->slot_count = ws_input_count(program);
    for (uint32_t input = 0; input < program->slot_count; input++)
        slots[input] = input;
    for (uint32_t level = 0; level < program->level_count; level++)
        place_level(state, ws_level_start(program, level), program->level_ends[level]);

    for (uint32_t root = 0; root < program->root_count; root++)
        program->root_slots[root] = slots[program->root_slots[root]];
    for (uint32_t literal = 0; literal < ws_adjoint_count(program); literal++)
        program->adjoint_slots[literal] = slots[program->adjoint_slots[literal]];
    return WS_OK;
}

/* For a program in which every value has a number of its own. */
static ws_status assign_slots(ws_program *program, bool keep_values)
{
    scheduler state = {.program = program,
                       .keep_values = keep_values,
                       .value_count = (size_t)ws_input_count(program) + program->instruction_count};
    ws_status status = place_values(&state);
    ws_free(state.slots);
    ws_free(state.last_reads);
    ws_array_free(&state.free_slots);
    return status;
}

ws_status ws_program_reuse_slots(ws_program *program)
{
    return ws_program_keeps_values(program) ? assign_slots(program, false) : WS_OK;
}

ws_status ws_schedule(const ws_draft *draft, bool keep_values, ws_program *program)
{
    program->instruction_count = (uint32_t)draft->instructions.count;
    program->level_count = draft->deepest;
    program->forward_levels = draft->forward_levels;
    program->memory =
        ws_allocate(WS_PROGRAM_HEADER_BYTES + ws_program_layout(program, sizeof(uint32_t)).size, 1);
    program->free_memory = ws_free;
    if (!program->memory)
        return WS_NO_MEMORY;
    ws_program_place_arrays(program);
    WS_TRY(sort_instructions(draft, program));

    memcpy(program->root_slots, draft->roots, program->root_count * sizeof *draft->roots);
    if (draft->adjoints)
        memcpy(program->adjoint_slots, draft->adjoints,
               ws_adjoint_count(program) * sizeof *draft->adjoints);
    return assign_slots(program, keep_values);
}
