/* The check that no two children of an AND share a variable. */
#ifndef WS_CIRCUIT_DECOMPOSABLE_H
#define WS_CIRCUIT_DECOMPOSABLE_H

#include "circuit/circuit.h"

typedef struct ws_overlap {
    uint32_t gate;     /* The id of the first AND that fails. */
    uint32_t variable; /* From 1; 0 if the circuit is decomposable. */
} ws_overlap;

ws_status ws_find_overlap(const ws_circuit *circuit, ws_overlap *overlap);

#endif
