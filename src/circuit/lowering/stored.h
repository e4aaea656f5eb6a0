/* Lowered programs in a store. docs/file-formats.md describes an entry. */
#ifndef WS_CIRCUIT_LOWERING_STORED_H
#define WS_CIRCUIT_LOWERING_STORED_H

#include <warmstart/store.h>

#include "circuit/lowering/program.h"

/* What a circuit cache must know of a program's circuit when it has only the entry. */
typedef struct ws_program_note {
    uint32_t as_written;
    uint32_t source_nodes, source_edges, source_levels, source_root;
    uint32_t unused;
} ws_program_note;

/* The key of the entry for the circuit that `identity` stands for, lowered in this way. */
ws_key ws_program_key(ws_key identity, ws_lowering how);

/* False for a miss, which is also what damage and a failure to read count as. */
bool ws_program_fetch(ws_store *store, ws_key key, ws_program *program, ws_program_note *note);

/* A failure is only a warning. */
void ws_program_keep(ws_store *store, ws_key key, ws_program *program, ws_program_note note);

/* ws_lower, through the store if there is one, so that of all who share it only one lowers. */
ws_status ws_lower_once(const ws_circuit *circuit, ws_lowering how, ws_store *store,
                        ws_program *program, bool *from_store);

#endif
