/* A batch of random weights for a circuit, with the answers that the CPU gives for it in f64. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "bench.h"

enum {
    BENCH_WEIGHTS_TRUE,
    BENCH_WEIGHTS_FALSE,
    BENCH_GRAD_TRUE,
    BENCH_GRAD_FALSE,
    BENCH_LOG_Z,
    BENCH_TABLES,
    BENCH_FIRST_OUTPUT = BENCH_GRAD_TRUE
};

typedef struct bench_workload {
    ws_circuit *circuit; /* Borrowed, as is `store`. */
    size_t rows;
    ws_store *store; /* Optional: keeps the circuit from being lowered again for each plan. */
    /* The CPU itself is under test, so its answers must come by another path than the one timed:
     * row by row for a batch, and in a batch for a single row. */
    bool tests_cpu;

    size_t variables, edges;
    double *tables[BENCH_TABLES];
    ws_plan *reference;
} bench_workload;

/* Gives each variable of each row its own probability between 0.2 and 0.8. The log weights are
 * floats, so both types, and every peer, get the same inputs. Free the workload after a failure
 * too. */
cli_result bench_workload_fill(bench_workload *work);
void bench_workload_free(bench_workload *work);

/* Works out every row's answers. */
cli_result bench_workload_solve(bench_workload *work, bool as_written);

/* After solving: masks up to 16 literals that some model does without, and solves again. */
cli_result bench_workload_mask(bench_workload *work);

/* The number of elements in a table. */
size_t bench_workload_size(const bench_workload *work, int table);

/* Fails unless every output of every row is within the accuracy that is promised for `type`. */
cli_result bench_workload_check(const bench_workload *work, ws_type type,
                                void *const tables[BENCH_TABLES]);

ws_host_evaluation bench_host_evaluation(size_t rows, void *const tables[BENCH_TABLES]);

#endif
