/* Random rows of weights, a few of each kind that the contract names. */
#include <float.h>

#include "formula.h"

/* What goes among a row's ordinary weights. */
typedef enum spice { NOTHING, ZEROS, LARGE, MASKS, HUGE_MASKS, INFINITIES, NANS, SPICES } spice;

static double random_log(uint64_t *seed, spice kind, bool linear)
{
    double ordinary = 6 * test_uniform(seed) - 4;
    double chance = test_uniform(seed);
    if (kind == LARGE)
        return chance < 0.5 ? ordinary : ordinary * (linear ? 20 : 2.5e5);
    if (kind == NOTHING || chance > 0.2)
        return ordinary;
    if (kind == ZEROS || (kind != NANS && chance < 0.05))
        return -INFINITY;
    if (kind == NANS)
        return chance < 0.02 ? NAN : ordinary;
    if (linear)
        return -80;
    return kind == MASKS ? -1e9 : kind == HUGE_MASKS ? -FLT_MAX : INFINITY;
}

void fill_row(batch *tables, size_t row, uint64_t *seed, uint32_t root_count)
{
    spice kind = (spice)(row % SPICES);
    bool linear = tables->input == WS_INPUT_WEIGHTS || tables->input == WS_INPUT_PROBABILITIES;
    bool has_evidence = test_random(seed) % 3 == 0;
    for (size_t cell = row * tables->variables; cell < (row + 1) * tables->variables; cell++) {
        for (int side = 0; side < 2; side++) {
            double value = random_log(seed, kind, linear);
            tables->weights[side][cell] = linear ? exp(value) : value;
        }
        if (tables->input == WS_INPUT_PROBABILITIES && tables->weights[0][cell] > 1)
            tables->weights[0][cell] = kind == ZEROS ? 1 : 1 / tables->weights[0][cell];
        if (has_evidence && test_random(seed) % 4 == 0)
            tables->evidence[cell] = test_random(seed) % 2 ? 1 : -1;
    }

    tables->root[row] = (int32_t)(test_random(seed) % root_count);
    for (size_t column = 0; column < tables->columns && row % 2; column++)
        tables->upstream[row * tables->columns + column] = 2 * test_uniform(seed) - 1;
}
