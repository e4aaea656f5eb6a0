/* The most probable assignment, and samples, for batches of weights.
 *
 * These need a plan made with WS_FOR_ASSIGNMENTS; all else is as in plan.h. An assignment is an
 * int8_t for each variable, variable 1 first: 1 for true and -1 for false. A row whose Z is 0 or
 * undefined has no assignment: its status says so, and it is filled with zeros.
 */
#ifndef WARMSTART_ASSIGNMENT_H
#define WARMSTART_ASSIGNMENT_H

#include <warmstart/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Which samples to draw. A sample depends on nothing but its row's weights, evidence and root, the
 * seed, the row's number, and its own index in the row. */
typedef struct ws_sampling {
    size_t struct_size;
    uint32_t samples; /* Per row, and at least 1. A NULL ws_sampling draws one, with seed 0. */
    uint64_t seed;
    uint64_t first_row; /* The number of the batch's first row, for a batch that is part of more. */
} ws_sampling;

typedef struct ws_assignment {
    size_t struct_size;
    size_t rows;
    ws_input input;
    ws_table weights_true;
    ws_table weights_false;
    ws_table evidence;    /* Optional. Assignments agree with it. */
    ws_table root;        /* Optional; the default is root 0. */
    ws_table assignments; /* A row holds its assignments one after another. */
    /* Optional, one column. The log weight of the most probable assignment; with samples, log Z. */
    ws_table log_weight;
    ws_table status;      /* Optional, one column. */
    ws_buffer *workspace; /* Only with `caller_workspace`. */
    /* Optional, for samples. One column of uint64_t, which is read when the work runs and added to
     * the row's seed, so that each replay of a graph can draw anew. */
    ws_table seed;
} ws_assignment;

/* Queues the search for each row's heaviest model. Among equals, the choice is repeatable. */
WS_API ws_status ws_plan_most_probable(ws_plan *plan, ws_stream *stream,
                                       const ws_assignment *assignment);

/* Queues independent draws of models, each with a chance of its weight over Z. */
WS_API ws_status ws_plan_sample(ws_plan *plan, ws_stream *stream, const ws_sampling *sampling,
                                const ws_assignment *assignment);

/* The same tables as dense arrays in host memory. */
typedef struct ws_host_assignment {
    size_t struct_size;
    size_t rows;
    ws_input input;
    const void *weights_true;
    const void *weights_false;
    const int8_t *evidence;
    const int32_t *root;
    int8_t *assignments;
    void *log_weight;
    int32_t *status;
} ws_host_assignment;

/* As ws_plan_evaluate_host. A row whose Z is 0 is not a failure, so look at `status`. */
WS_API ws_status ws_plan_most_probable_host(ws_plan *plan, const ws_host_assignment *assignment);
WS_API ws_status ws_plan_sample_host(ws_plan *plan, const ws_sampling *sampling,
                                     const ws_host_assignment *assignment);

#ifdef __cplusplus
}
#endif

#endif
