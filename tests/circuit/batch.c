#include "batch.h"

#include <stdlib.h>

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    assert_that(memory, "out of memory");
    return memory;
}

bool has_two_tables(ws_input input)
{
    return input == WS_INPUT_LOG_WEIGHTS || input == WS_INPUT_WEIGHTS;
}

batch batch_create(size_t rows, size_t variables, size_t columns, ws_input input)
{
    batch tables = {.rows = rows, .variables = variables, .columns = columns, .input = input};
    for (int side = 0; side < 2; side++) {
        tables.weights[side] = allocate(rows * variables, sizeof(double));
        tables.gradients[side] = allocate(rows * variables, sizeof(double));
    }
    tables.evidence = allocate(rows * variables, sizeof(int8_t));
    tables.root = allocate(rows, sizeof(int32_t));
    tables.upstream = allocate(rows * columns, sizeof(double));
    tables.log_z = allocate(rows * columns, sizeof(double));
    tables.status = allocate(rows * columns, sizeof(int32_t));

    for (size_t at = 0; at < rows * columns; at++)
        tables.upstream[at] = 1;
    return tables;
}

void batch_free(batch *tables)
{
    for (int side = 0; side < 2; side++) {
        free(tables->weights[side]);
        free(tables->gradients[side]);
    }
    free(tables->evidence);
    free(tables->root);
    free(tables->upstream);
    free(tables->log_z);
    free(tables->status);
}

/* Gives the table in the plan's type, which for f64 is the table itself. */
static void *narrow(const ws_plan *plan, double *values, size_t count)
{
    if (plan->options.type == WS_F64)
        return values;

    float *floats = allocate(count, sizeof *floats);
    for (size_t at = 0; at < count; at++)
        values[at] = floats[at] = (float)values[at];
    return floats;
}

static void widen(void *narrowed, double *values, size_t count)
{
    if (!narrowed || narrowed == values)
        return;
    for (size_t at = 0; at < count; at++)
        values[at] = ((float *)narrowed)[at];
    free(narrowed);
}

ws_status batch_evaluate(batch *tables, ws_plan *plan)
{
    size_t cells = tables->rows * tables->variables;
    size_t results = tables->rows * tables->columns;
    void *weights[2] = {NULL};
    void *gradients[2] = {NULL};
    for (int side = 0; side < (has_two_tables(tables->input) ? 2 : 1); side++) {
        weights[side] = narrow(plan, tables->weights[side], cells);
        if (plan->options.purpose == WS_FOR_GRADIENTS)
            gradients[side] = narrow(plan, tables->gradients[side], cells);
    }

    void *upstream = narrow(plan, tables->upstream, results);
    ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                     .rows = tables->rows,
                                     .input = tables->input,
                                     .weights_true = weights[0],
                                     .weights_false = weights[1],
                                     .evidence = tables->evidence,
                                     .root = tables->choose_roots ? tables->root : NULL,
                                     .upstream = upstream,
                                     .log_z = narrow(plan, tables->log_z, results),
                                     .status = tables->status,
                                     .grad_true = gradients[0],
                                     .grad_false = gradients[1]};
    ws_status status = ws_plan_evaluate_host(plan, &evaluation);

    for (int side = 0; side < 2; side++) {
        widen(weights[side], tables->weights[side], cells);
        widen(gradients[side], tables->gradients[side], cells);
    }
    widen(upstream, tables->upstream, results);
    widen(evaluation.log_z, tables->log_z, results);
    return status;
}
