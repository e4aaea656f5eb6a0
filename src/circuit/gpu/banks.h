/* Arranging instructions so that those which run together use different banks of shared memory. */
#ifndef WS_CIRCUIT_GPU_BANKS_H
#define WS_CIRCUIT_GPU_BANKS_H

#include "circuit/lowering/program.h"

/* Shared memory serves this many bytes at once, if no two addresses are equal modulo it. */
enum { WS_BANK_BYTES = 128 };

typedef struct ws_step {
    ws_instruction instruction;
    uint32_t target;
} ws_step;

/* Reorders the steps of one level, their terms and their factors. They come, and stay, longest
 * first by ws_terms_run, but an unused term may end up anywhere. Each run of `group` steps is
 * served at once, and a slot's bank is its number modulo `group`, which is a power of two up to 16.
 * `total` is the whole program's count of steps, which bounds the search. */
void ws_spread_over_banks(ws_step *steps, size_t count, uint32_t group, size_t total);

/* How many terms a bundle must run for this instruction: 1, 2 or 4. */
static inline uint32_t ws_terms_run(const ws_instruction *instruction)
{
    const ws_term *terms = instruction->terms;
    return terms[2].left | terms[3].left ? WS_MAX_TERMS : terms[1].left ? 2 : 1;
}

#endif
