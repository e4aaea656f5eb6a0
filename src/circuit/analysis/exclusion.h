/* Proofs that no assignment satisfies two nodes. */
#ifndef WS_ANALYSIS_EXCLUSION_H
#define WS_ANALYSIS_EXCLUSION_H

#include "circuit/circuit.h"

typedef struct ws_prover ws_prover;

ws_status ws_prover_create(const ws_circuit *circuit, ws_prover **prover);
void ws_prover_destroy(ws_prover *prover);

/* Whether each is, or is an AND of, one of two opposite literals. It takes bounded time, so it may
 * miss a literal far into a wide AND. */
bool ws_prover_sees_decision(ws_prover *prover, uint32_t first, uint32_t second);

/* Searches until it knows or `steps` is 0, and takes at least one of those. */
ws_status ws_prove_exclusion(ws_prover *prover, uint32_t first, uint32_t second, uint64_t *steps,
                             bool *proved);

#endif
