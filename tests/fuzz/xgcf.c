/* XGCF's arrays. An input is a byte for each count, and then a byte for each element. Each array
 * gets an allocation of its exact size, so a read past its end shows. */
#include "fuzz.h"

enum { NODES, EDGES, LEVELS, ROOT, NAMED, ABSENT, COUNTS };
enum { MOST_ARRAYS = 10, MOST_NAMED = 4, FIRST_EXTREME = 0x7c };

typedef struct decoder {
    const char *next, *end;
    unsigned absent; /* A bit for each array that is left out. */
    void *arrays[MOST_ARRAYS];
    int array_count;
} decoder;

/* A small signed number, or one at the edge of a range. */
static uint32_t take(decoder *state)
{
    static const uint32_t extremes[] = {INT32_MAX, (uint32_t)INT32_MIN, WS_MAX_VARIABLES + 1, 300};
    signed char byte = (signed char)(state->next < state->end ? *state->next++ : 0);
    return byte >= FIRST_EXTREME ? extremes[byte - FIRST_EXTREME] : (uint32_t)byte;
}

static ws_xgcf_array take_array(decoder *state, size_t count, size_t element_bytes)
{
    char *array = ws_allocate(count, element_bytes);
    fuzz_check(array);
    for (size_t at = 0; at < count; at++)
        memcpy(array + at * element_bytes, &(uint32_t){take(state)}, element_bytes);

    bool is_absent = state->absent >> state->array_count & 1;
    state->arrays[state->array_count++] = array;
    return (ws_xgcf_array){.host = is_absent ? NULL : array};
}

void fuzz_xgcf(char *data, size_t size)
{
    if (size < COUNTS)
        return;
    const uint8_t *counts = (const uint8_t *)data;
    decoder state = {data + COUNTS, data + size, .absent = counts[ABSENT]};
    ws_xgcf xgcf = {.struct_size = sizeof xgcf,
                    .node_count = counts[NODES],
                    .edge_count = counts[EDGES],
                    .level_count = counts[LEVELS],
                    .root = counts[ROOT],
                    .named_count = counts[NAMED] % MOST_NAMED};

    const size_t word = sizeof(uint32_t);
    xgcf.node_types = take_array(&state, xgcf.node_count, 1);
    xgcf.child_offsets = take_array(&state, xgcf.node_count + 1, word);
    xgcf.child_indices = take_array(&state, xgcf.edge_count, word);
    xgcf.literals = take_array(&state, xgcf.node_count, word);
    xgcf.decision_variables = take_array(&state, xgcf.node_count, word);
    xgcf.decision_false_children = take_array(&state, xgcf.node_count, word);
    xgcf.decision_true_children = take_array(&state, xgcf.node_count, word);
    xgcf.named_nodes = take_array(&state, xgcf.named_count, word).host;
    if (xgcf.level_count) {
        xgcf.level_offsets = take_array(&state, xgcf.level_count + 1, word);
        /* The last offset is the caller's word for the length of the list. */
        uint32_t listed = ((const uint32_t *)state.arrays[state.array_count - 1])[xgcf.level_count];
        xgcf.level_nodes = take_array(&state, WS_MIN(listed, xgcf.node_count), word);
    }

    ws_circuit *circuit;
    if (fuzz_accepts(ws_circuit_from_xgcf(&xgcf, NULL, &circuit)))
        fuzz_examine_circuit(circuit);
    while (state.array_count)
        ws_free(state.arrays[--state.array_count]);
}

void fuzz_seed_xgcf(void)
{
    /* clang-format off */
    signed char seed[] = {
        7, 4, 4, 6, 2, 0,
        WS_XGCF_FALSE, WS_XGCF_TRUE, WS_XGCF_LITERAL, WS_XGCF_LITERAL, WS_XGCF_AND, WS_XGCF_OR,
        WS_XGCF_DECISION,
        0, 0, 0, 0, 0, 2, 4, 4,     /* Child offsets. */
        2, 3, 4, 0,                 /* Children. */
        0, 0, 1, -2, 0, 0, 0,       /* Literals. */
        0, 0, 0, 0, 0, 0, 3,        /* The decision's variable, */
        0, 0, 0, 0, 0, 0, 5,        /* its false child */
        0, 0, 0, 0, 0, 0, 1,        /* and its true child. */
        4, 2,                       /* Named nodes. */
        0, 4, 5, 6, 7,              /* Level offsets. */
        0, 1, 2, 3, 4, 5, 6};
    /* clang-format on */
    fuzz_add_seed(seed, sizeof seed);
    seed[LEVELS] = 0;
    fuzz_add_seed(seed, sizeof seed);
}
