/* Random small circuits, each with the list of its models, and answers by enumerating those. */
#ifndef WS_TESTS_CIRCUIT_FORMULA_H
#define WS_TESTS_CIRCUIT_FORMULA_H

#include "batch.h"

enum { MOST_VARIABLES = 8, MOST_ROOTS = 4, MOST_MODELS = 1 << MOST_VARIABLES };

/* Each model is a set of literals: bit 2v for variable v true, from 0, and bit 2v + 1 for false. */
typedef struct models {
    uint32_t count;
    uint32_t literals[MOST_MODELS];
} models;

typedef struct formula {
    ws_circuit *circuit; /* The caller releases it. */
    uint32_t variables, root_count;
    models as_written[MOST_ROOTS]; /* These leave out the variables that their branch does. */
    models smoothed[MOST_ROOTS];
} formula;

void random_formula(uint64_t *seed, uint32_t variables, uint32_t root_count, formula *result);

/* Sets a row's weights, evidence, root and upstream. */
void fill_row(batch *tables, size_t row, uint64_t *seed, uint32_t root_count);

/* The answer for one root and one row of a batch. */
typedef struct answer {
    long double gradients[2][MOST_VARIABLES]; /* For an upstream of 1. */
    long double scales[MOST_VARIABLES];       /* What the errors of those are measured against. */
    double log_z;
    ws_row_status status;
} answer;

answer enumerate(const models *list, const batch *tables, size_t row);

/* Each model's weight over Z, in a row whose status is WS_ROW_OK. Gives the largest's log weight.
 */
double weigh_models(const models *list, const batch *tables, size_t row,
                    double shares[MOST_MODELS]);

#endif
