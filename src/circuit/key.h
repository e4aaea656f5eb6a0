/* Content keys. Users keep them, so what is hashed, and how, must never change. */
#ifndef WS_CIRCUIT_KEY_H
#define WS_CIRCUIT_KEY_H

#include "circuit/circuit.h"

/* Works out what ws_circuit_digest gives. */
ws_key ws_digest_gates(const ws_circuit *circuit);

/* The first 64 bits, the same in any byte order. */
uint64_t ws_shorten_key(ws_key key);

#endif
