/* What can be proved about a circuit, beyond the checks that every circuit has passed.
 *
 * Counts and evaluations are right only if no assignment satisfies two children of an OR. To decide
 * that is coNP-hard, so this check has a bounded effort, and may end without an answer. An answer
 * is never a guess. */
#ifndef WARMSTART_CHECK_H
#define WARMSTART_CHECK_H

#include <warmstart/circuit.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_determinism {
    WS_DETERMINISM_UNKNOWN = 0,
    WS_DETERMINISM_PROVED = 1,
    WS_DETERMINISM_REFUTED = 2
} ws_determinism;

typedef struct ws_check_options {
    size_t struct_size;
    /* Bounds the search for proofs, and that for a counter-example. A step visits about one edge.
     * The default is 200 million. */
    uint64_t max_steps;
    /* Optional. An entry per variable, variable 1 first, written only if determinism is refuted:
     * 1 for true, -1 for false, 0 for either. Those values satisfy two children of one OR. */
    int8_t *counter_example;
} ws_check_options;

typedef struct ws_check_report {
    size_t struct_size;
    ws_determinism determinism;
    bool smooth;               /* The children of each OR mention the same variables. */
    uint32_t unused_variables; /* Those that no root mentions. */
    uint64_t or_gates;
    uint64_t proved_gates;   /* ORs whose children exclude each other. */
    uint64_t decision_gates; /* Of those: two children that hold a literal and its opposite. */
} ws_check_report;

/* Covers every root. The same circuit and options give the same report. A circuit that is not
 * deterministic is a result, not a failure. */
WS_API ws_status ws_circuit_check(const ws_circuit *circuit, const ws_check_options *options,
                                  ws_check_report *report);

#ifdef __cplusplus
}
#endif

#endif
