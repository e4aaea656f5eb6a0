/* Putting a draft's instructions in order, with a slot for each value. */
#include <string.h>

#include "circuit/lowering/draft.h"

static inline size_t bucket_of(const ws_draft *draft, size_t index)
{
    size_t level = draft->levels.items[draft->input_count + index] - 1;
    return level * WS_MAX_TERMS + WS_MAX_TERMS - ws_term_count(&draft->instructions.items[index]);
}

/* A bucket is the instructions of one level and one length. */
static void find_starts(const ws_draft *draft, uint32_t *starts, ws_program *program)
{
    for (size_t index = 0; index < draft->instructions.count; index++)
        starts[bucket_of(draft, index) + 1]++;

    for (size_t bucket = 0; bucket < (size_t)program->level_count * WS_MAX_TERMS; bucket++) {
        program->term_count += starts[bucket + 1] * (WS_MAX_TERMS - bucket % WS_MAX_TERMS);
        starts[bucket + 1] += starts[bucket];
    }
    for (size_t level = 0; level < program->level_count; level++)
        program->level_ends[level] = starts[(level + 1) * WS_MAX_TERMS];
}

/* In the draft, operands come before their instruction, so they have their slots by then. */
static void place(const ws_draft *draft, uint32_t *next, uint32_t *slots, ws_program *program)
{
    uint32_t input_count = draft->input_count;
    for (uint32_t input = 0; input < input_count; input++)
        slots[input] = input;

    for (size_t index = 0; index < draft->instructions.count; index++) {
        const ws_term *terms = draft->instructions.items[index].terms;
        uint32_t position = next[bucket_of(draft, index)]++;
        ws_term *placed = program->instructions[position].terms;
        WS_UNROLL_TERMS
        for (int at = 0; at < WS_MAX_TERMS; at++)
            placed[at] = (ws_term){slots[terms[at].left], slots[terms[at].right]};
        slots[input_count + index] = input_count + position;
    }

    for (uint32_t index = 0; index < program->instruction_count; index++)
        program->targets[index] = input_count + index;
    for (uint32_t root = 0; root < program->root_count; root++)
        program->root_slots[root] = slots[draft->roots[root]];
    for (size_t literal = 0; literal < ws_adjoint_count(program); literal++)
        program->adjoint_slots[literal] = slots[draft->adjoints[literal]];
}

/* The instructions are all written, so they are not cleared first. */
static char *allocate_memory(const ws_program *program)
{
    size_t size = WS_PROGRAM_HEADER_BYTES + ws_program_layout(program, sizeof(uint32_t)).size;
    size_t rest = WS_PROGRAM_HEADER_BYTES + program->instruction_count * sizeof(ws_instruction);
    char *memory = ws_reallocate(NULL, size, 1);
    if (memory) {
        memset(memory, 0, WS_PROGRAM_HEADER_BYTES);
        memset(memory + rest, 0, size - rest);
    }
    return memory;
}

ws_status ws_schedule(const ws_draft *draft, ws_program *program)
{
    program->instruction_count = (uint32_t)draft->instructions.count;
    program->slot_count = (uint32_t)draft->levels.count;
    program->level_count = draft->deepest;
    program->forward_levels = draft->forward_levels;
    program->memory = allocate_memory(program);
    program->free_memory = ws_free;

    uint32_t *starts = ws_allocate((size_t)program->level_count * WS_MAX_TERMS + 1, sizeof *starts);
    uint32_t *slots = ws_allocate(program->slot_count, sizeof *slots);
    bool allocated = program->memory && starts && slots;
    if (allocated) {
        ws_program_place_arrays(program);
        find_starts(draft, starts, program);
        place(draft, starts, slots, program);
    }
    ws_free(starts);
    ws_free(slots);
    return allocated ? WS_OK : WS_NO_MEMORY;
}
