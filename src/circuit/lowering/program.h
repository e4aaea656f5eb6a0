/* A lowered circuit: one kind of instruction, a short sum of products, in levels.
 *
 * The program evaluates the circuit as written. Smoothing is in its inputs and outputs (see
 * numeric/weights.h), so one program serves both. */
#ifndef WS_CIRCUIT_LOWERING_PROGRAM_H
#define WS_CIRCUIT_LOWERING_PROGRAM_H

#include "circuit/circuit.h"

enum { WS_MAX_TERMS = 4 };

typedef struct ws_term {
    uint32_t left, right;
} ws_term;

/* Unused terms come last, and are WS_ID_FALSE twice: zero times zero. */
typedef struct ws_instruction {
    ws_term terms[WS_MAX_TERMS];
} ws_instruction;

/* Goes before a loop over an instruction's terms. */
#define WS_UNROLL_TERMS _Pragma("GCC unroll 4")

static inline uint32_t ws_term_count(const ws_instruction *instruction)
{
    uint32_t count = 1;
    WS_UNROLL_TERMS
    for (int at = 1; at < WS_MAX_TERMS; at++)
        count += instruction->terms[at].left != WS_ID_FALSE;
    return count;
}

typedef struct ws_lowering {
    bool gradients;
    /* Finish every root before the gradient starts. Without this, the two passes share levels where
     * they can, which halves the depth of a chain. Several roots are always staged. */
    bool staged;
    /* Reuse no slot, so that instruction i writes the i-th slot after the inputs. */
    bool keep_values;
    /* The same, but only if the program is large and wide. A GPU can then run one row of it without
     * a launch for each level. */
    bool few_rows;
} ws_lowering;

/* Values live in slots, which are used again after their last read. The constants and the literals
 * start in the slots of their ids, and with gradients they stay there. With several roots and
 * gradients, a seed per root follows: its adjoint, to be set between the two passes. */
typedef struct ws_program {
    /* Room for a header, and then the arrays below as ws_program_layout has them. So a program goes
     * to a store, and from there to a device, without being copied. */
    char *memory;
    void (*free_memory)(void *memory);

    uint32_t variables;
    uint32_t used_variables;
    uint32_t root_count;
    uint32_t seed_count;
    uint32_t slot_count;
    uint32_t level_count;
    uint32_t forward_levels; /* After these, every root has its value. */
    uint32_t instruction_count;
    uint32_t has_gradients;
    uint64_t term_count;
    /* The most rounded values that lie behind one marginal, which bounds its error. */
    double roundings;
    double root_roundings; /* The same for a root. */

    /* A level's instructions are independent, and the longest come first. */
    ws_instruction *instructions;
    uint32_t *targets;    /* Per instruction, the slot that it writes. */
    uint32_t *level_ends; /* Per level, the index after its last instruction. */
    uint32_t *root_slots;
    uint32_t *adjoint_slots; /* Per literal, where dZ/dw ends up. Empty without gradients. */
} ws_program;

static inline uint32_t ws_level_start(const ws_program *program, uint32_t level)
{
    return level ? program->level_ends[level - 1] : 0;
}

static inline uint32_t ws_level_width(const ws_program *program, uint32_t level)
{
    return program->level_ends[level] - ws_level_start(program, level);
}

/* The constants, the literals and the seeds. */
static inline uint32_t ws_input_count(const ws_program *program)
{
    return WS_ID_FIRST_LITERAL + 2 * program->variables + program->seed_count;
}

static inline size_t ws_adjoint_count(const ws_program *program)
{
    return program->has_gradients ? 2 * (size_t)program->variables : 0;
}

/* Whether no slot is written twice. */
static inline bool ws_program_keeps_values(const ws_program *program)
{
    return program->slot_count - ws_input_count(program) == program->instruction_count;
}

enum { WS_PROGRAM_HEADER_BYTES = 128 };

/* Where each array starts, in bytes after the instructions' start. */
typedef struct ws_layout {
    size_t targets, level_ends, root_slots, adjoint_slots, size;
} ws_layout;

/* With `slot_bytes` for each operand and target. It needs only the counts. */
ws_layout ws_program_layout(const ws_program *program, size_t slot_bytes);

/* Points the arrays into `memory`. */
void ws_program_place_arrays(ws_program *program);

/* Takes time and memory in proportion to the circuit's size. Free `program` after a failure too. */
ws_status ws_lower(const ws_circuit *circuit, ws_lowering how, ws_program *program);
void ws_program_free(ws_program *program);

/* Makes a program that keeps its values use each slot again after its last read, unless it
 * would still need more than `most_slots`. */
ws_status ws_program_reuse_slots(ws_program *program, uint32_t most_slots);

#endif
