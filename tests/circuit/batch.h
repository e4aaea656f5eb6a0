/* A batch's tables in host memory, as doubles whatever the plan's type. */
#ifndef WS_TESTS_CIRCUIT_BATCH_H
#define WS_TESTS_CIRCUIT_BATCH_H

#include "engines.h"

/* Each pair of tables is true, then false. */
typedef struct batch {
    size_t rows, variables, columns;
    ws_input input;
    double *weights[2];
    int8_t *evidence;
    double *upstream; /* Starts as ones. */
    int32_t *root;    /* Passed only with `choose_roots`. */
    bool choose_roots;

    double *log_z;
    int32_t *status;
    double *gradients[2];
} batch;

batch batch_create(size_t rows, size_t variables, size_t columns, ws_input input);
void batch_free(batch *tables);

/* Evaluates what the plan can. For an f32 plan, it first rounds the inputs in place. */
ws_status batch_evaluate(batch *tables, ws_plan *plan);

bool has_two_tables(ws_input input);

#endif
