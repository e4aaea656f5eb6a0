/* The search for an assignment that satisfies two nodes. */
#ifndef WS_ANALYSIS_WITNESS_H
#define WS_ANALYSIS_WITNESS_H

#include "circuit/circuit.h"

typedef struct ws_node_pair {
    uint32_t ids[2];
} ws_node_pair;

/* Tries the pairs in turn, within about `steps`, but each search makes at least one try. If it
 * finds one, it fills `assignment`, unless that is NULL, as in ws_check_options. */
ws_status ws_find_witness(const ws_circuit *circuit, const ws_node_pair *pairs, size_t pair_count,
                          uint64_t steps, int8_t *assignment, bool *found);

#endif
