/* What a ws_circuit is: AND and OR gates over literals, with the constants folded away. */
#ifndef WS_CIRCUIT_CIRCUIT_H
#define WS_CIRCUIT_CIRCUIT_H

#include <warmstart/circuit.h>

#include "base/array.h"
#include "base/object.h"

/* One numbering names every operand: the two constants, then the true and the false literal of each
 * variable, then the gates. Lowered programs number their inputs in the same way. */
enum { WS_ID_FALSE = 0, WS_ID_TRUE = 1, WS_ID_FIRST_LITERAL = 2 };

/* A gate has two or more children. None is false, and only an OR's can be true, but never
 * all of them: every gate mentions a variable. */
typedef struct ws_circuit_gate {
    uint32_t first_child;
    uint32_t child_count : 31;
    uint32_t is_and : 1;
} ws_circuit_gate;

struct ws_circuit {
    ws_object object;
    uint32_t variables;
    uint32_t used_variables; /* Those that some gate mentions. */
    bool variables_guessed;
    uint32_t depth;
    WS_ARRAY(ws_circuit_gate) gates; /* Children first, depth first from the roots. */
    ws_u32_array children;
    ws_u32_array roots;
    /* Up to the last variable that a gate mentions: 0, or 1 more than its ws_rank_of. So variables
     * that are only declared cost nothing. */
    uint32_t *ranks;
    uint32_t rank_count;
    ws_key digest;
    /* As in ws_circuit_info. They are no part of the digest. */
    uint32_t source_nodes;
    uint32_t source_edges;
    uint32_t source_levels;
    uint32_t source_root;
};

static inline uint32_t ws_first_gate_id(const ws_circuit *circuit)
{
    return WS_ID_FIRST_LITERAL + 2 * circuit->variables;
}

static inline bool ws_id_is_literal(const ws_circuit *circuit, uint32_t id)
{
    return id >= WS_ID_FIRST_LITERAL && id < ws_first_gate_id(circuit);
}

/* A literal's variable, from 0. */
static inline uint32_t ws_id_variable(uint32_t id)
{
    return (id - WS_ID_FIRST_LITERAL) / 2;
}

#define WS_UNRANKED UINT32_MAX

/* The place of a variable, from 0, in the order of first use; WS_UNRANKED if no gate mentions it.
 * Variables that are used together are close in this order, whatever their numbers. */
static inline uint32_t ws_rank_of(const ws_circuit *circuit, uint32_t variable)
{
    return variable < circuit->rank_count ? circuit->ranks[variable] - 1 : WS_UNRANKED;
}

/* The id of a literal, which is v or -v for a variable v from 1. */
static inline uint32_t ws_literal_id(int32_t literal)
{
    return WS_ID_FIRST_LITERAL + 2 * ((uint32_t)(literal < 0 ? -literal : literal) - 1) +
           (literal < 0);
}

static inline int32_t ws_id_literal(uint32_t id)
{
    int32_t variable = (int32_t)ws_id_variable(id) + 1;
    return id % 2 ? -variable : variable;
}

/* A gate as it is hashed and saved. */
static inline uint32_t ws_gate_word(ws_circuit_gate gate)
{
    return (uint32_t)gate.child_count << 1 | gate.is_and;
}

/* Of the count of variables, the gates and the roots. It never changes between releases. */
static inline ws_key ws_circuit_digest(const ws_circuit *circuit)
{
    return circuit->digest;
}

/* An empty circuit, for the builder to fill and then to pass to ws_circuit_measure. */
ws_circuit *ws_circuit_allocate(uint32_t variables);

/* Works out `depth`, `ranks`, `digest` and the source's figures. */
ws_status ws_circuit_measure(ws_circuit *circuit);

/* A flag per id, for ws_free: whether `root`, an id, reaches it. NULL if memory runs out. */
bool *ws_circuit_reach(const ws_circuit *circuit, uint32_t root);

/* A copy whose root 0 is conjoined with (v or not v) for each variable, from 0, that `mask` marks.
 * The other roots and the source's figures stay. WS_INVALID if root 0 mentions a marked one. */
ws_status ws_circuit_with_free_variables(const ws_circuit *circuit, const uint8_t *mask,
                                         ws_circuit **copy);

#endif
