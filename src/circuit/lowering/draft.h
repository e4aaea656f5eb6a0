/* A program under construction, in which every value has an id of its own. */
#ifndef WS_CIRCUIT_LOWERING_DRAFT_H
#define WS_CIRCUIT_LOWERING_DRAFT_H

#include "base/map.h"
#include "circuit/lowering/program.h"

typedef WS_ARRAY(ws_term) ws_terms;

/* A term, and the level after which it can be read. */
typedef struct ws_operand {
    ws_term term;
    uint32_t level;
} ws_operand;

typedef struct ws_draft {
    uint32_t input_count; /* Instruction i defines the value input_count + i. */
    WS_ARRAY(ws_instruction) instructions;
    ws_u32_array levels; /* Per value: 0 for an input, else one more than its deepest operand. */
    uint32_t earliest;   /* New instructions go after this level, whatever their operands. */
    uint32_t deepest;
    uint32_t forward_levels;
    uint32_t *roots;    /* The value of each root. */
    uint32_t *adjoints; /* Per literal, or NULL. */

    ws_map products;
    WS_ARRAY(ws_operand) scratch;
} ws_draft;

/* A term that is just one value. */
static inline ws_term ws_single(uint32_t value)
{
    return (ws_term){value, WS_ID_TRUE};
}

/* `expected` is a guess at the count of instructions. */
ws_status ws_draft_init(ws_draft *draft, uint32_t input_count, size_t expected);
void ws_draft_free(ws_draft *draft);

/* The value of one term. Asking for the same product again gives the same value. */
ws_status ws_draft_product(ws_draft *draft, ws_term term, uint32_t *value);

/* The value of the sum of any number of terms. */
ws_status ws_draft_sum(ws_draft *draft, const ws_term *terms, size_t count, uint32_t *value);

/* Multiplies one or more single values, up to the last product, which is left as a term. */
ws_status ws_draft_factors(ws_draft *draft, const ws_term *singles, size_t count, ws_term *term);

/* The steps of ws_lower, in order. The last gives a program that keeps its values. */
ws_status ws_lower_forward(const ws_circuit *circuit, ws_draft *draft);
ws_status ws_lower_backward(const ws_circuit *circuit, ws_draft *draft);
ws_status ws_schedule(const ws_draft *draft, ws_program *program);

#endif
