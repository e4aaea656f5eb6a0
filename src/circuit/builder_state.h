/* What a ws_builder is, shared by the code that adds gates and the code that finishes them. */
#ifndef WS_CIRCUIT_BUILDER_STATE_H
#define WS_CIRCUIT_BUILDER_STATE_H

#include "circuit/circuit.h"

/* The count of variables is not known yet, so a builder's gates start after the last possible
 * literal. Constants and literals have the ids that they will have in the circuit. */
enum { WS_BUILDER_FIRST_GATE = WS_ID_FIRST_LITERAL + 2 * WS_MAX_VARIABLES };

/* A literal with a larger variable than any before it. */
typedef struct ws_literal_record {
    int32_t literal;
    uint32_t line;
} ws_literal_record;

struct ws_builder {
    WS_ARRAY(ws_circuit_gate) gates;
    ws_u32_array lines; /* Per gate; 0 for none. */
    ws_u32_array children;
    WS_ARRAY(ws_literal_record) records;
    uint32_t largest_variable;
    uint32_t declared_variables;
    bool declared;
    uint32_t line;
    bool lines_are_nodes; /* Each line is a node's number plus one. */
    ws_status status;
    char message[256];
};

static inline bool ws_builder_has_gate(const ws_builder *builder, ws_gate gate)
{
    return (gate < WS_ID_FIRST_LITERAL + 2 * builder->largest_variable) |
           ((size_t)gate - WS_BUILDER_FIRST_GATE < builder->gates.count);
}

/* Keeps this thread's message as the builder's first failure, and gives WS_NO_GATE. */
ws_gate ws_builder_fail(ws_builder *builder, ws_status status);

#endif
