/* Using each slot again after its last read. The values are named by the slots that they had. */
#include "circuit/lowering/program.h"

typedef struct reuser {
    ws_program *program;
    /* Per instruction, a bit for each operand: whether it is the last read of its value. */
    uint8_t *last_reads;
    uint32_t *freed; /* Per level, how many of those it has. */

    uint32_t *slots; /* Per value. */
    uint32_t *free_slots;
} reuser;

static void keep_results(const ws_program *program, bool *needed)
{
    needed[WS_ID_FALSE] = needed[WS_ID_TRUE] = true;
    for (uint32_t root = 0; root < program->root_count; root++)
        needed[program->root_slots[root]] = true;
    for (size_t literal = 0; literal < ws_adjoint_count(program); literal++)
        needed[program->adjoint_slots[literal]] = needed[WS_ID_FIRST_LITERAL + literal] = true;
}

/* 1 if nothing later needs the value. */
static inline uint32_t need(bool *needed, uint32_t value)
{
    uint32_t is_last = !needed[value];
    needed[value] = true;
    return is_last;
}

static void find_last_reads(reuser *state, bool *needed)
{
    const ws_program *program = state->program;
    keep_results(program, needed);

    for (uint32_t level = program->level_count; level-- > 0;) {
        uint32_t start = ws_level_start(program, level);
        uint32_t freed = 0;
        for (uint32_t index = program->level_ends[level]; index-- > start;) {
            const ws_term *terms = program->instructions[index].terms;
            uint32_t bits = 0;
            WS_UNROLL_TERMS
            for (int at = 0; at < WS_MAX_TERMS; at++) {
                uint32_t left = need(needed, terms[at].left);
                uint32_t right = need(needed, terms[at].right);
                bits |= (left | right << 1) << 2 * at;
                freed += left + right;
            }
            state->last_reads[index] = (uint8_t)bits;
        }
        state->freed[level] = freed;
    }
}

/* A slot that a level reads is free only for the next. */
static uint32_t count_slots(const reuser *state)
{
    const ws_program *program = state->program;
    uint32_t live = ws_input_count(program);
    uint32_t most = live;
    for (uint32_t level = 0; level < program->level_count; level++) {
        live += ws_level_width(program, level);
        most = WS_MAX(most, live);
        live -= state->freed[level];
    }
    return most;
}

static ws_status analyse(reuser *state)
{
    const ws_program *program = state->program;
    bool *needed = ws_allocate(program->slot_count, sizeof *needed);
    state->last_reads = ws_allocate(program->instruction_count, sizeof *state->last_reads);
    state->freed = ws_allocate(program->level_count, sizeof *state->freed);
    bool allocated = needed && state->last_reads && state->freed;
    if (allocated)
        find_last_reads(state, needed);
    ws_free(needed);
    return allocated ? WS_OK : WS_NO_MEMORY;
}

static void place_levels(const reuser *state)
{
    ws_program *program = state->program;
    uint32_t *slots = state->slots;
    uint32_t *top = state->free_slots;
    uint32_t fresh = ws_input_count(program);

    for (uint32_t level = 0; level < program->level_count; level++) {
        uint32_t start = ws_level_start(program, level);
        uint32_t end = program->level_ends[level];
        for (uint32_t index = start; index < end; index++) {
            uint32_t slot = top > state->free_slots ? *--top : fresh++;
            slots[program->targets[index]] = slot;
            program->targets[index] = slot;
        }

        /* Every operand is put on the stack, and only a last read stays there. */
        for (uint32_t index = start; index < end; index++) {
            ws_term *terms = program->instructions[index].terms;
            uint32_t bits = state->last_reads[index];
            WS_UNROLL_TERMS
            for (int at = 0; at < WS_MAX_TERMS; at++) {
                *top = terms[at].left = slots[terms[at].left];
                top += bits >> 2 * at & 1;
                *top = terms[at].right = slots[terms[at].right];
                top += bits >> (2 * at + 1) & 1;
            }
        }
    }
    program->slot_count = fresh;
}

static ws_status place_values(reuser *state)
{
    ws_program *program = state->program;
    uint32_t *slots = state->slots = ws_allocate(program->slot_count, sizeof *slots);
    state->free_slots = ws_allocate((size_t)program->slot_count + 1, sizeof *state->free_slots);
    if (!slots || !state->free_slots)
        return WS_NO_MEMORY;

    for (uint32_t input = 0; input < ws_input_count(program); input++)
        slots[input] = input;
    place_levels(state);

    for (uint32_t root = 0; root < program->root_count; root++)
        program->root_slots[root] = slots[program->root_slots[root]];
    for (size_t literal = 0; literal < ws_adjoint_count(program); literal++)
        program->adjoint_slots[literal] = slots[program->adjoint_slots[literal]];
    return WS_OK;
}

ws_status ws_program_reuse_slots(ws_program *program, uint32_t most_slots)
{
    if (!ws_program_keeps_values(program))
        return WS_OK;

    reuser state = {.program = program};
    ws_status status = analyse(&state);
    if (status == WS_OK && count_slots(&state) <= most_slots)
        status = place_values(&state);

    ws_free(state.last_reads);
    ws_free(state.freed);
    ws_free(state.slots);
    ws_free(state.free_slots);
    return status;
}
