/* A bit set per gate would take memory in gates times variables. So a gate's set of variables is a
 * binary trie over their ranks, and equal subtries are stored once. A gate then costs only the
 * paths on which its children's sets differ. */
#include "circuit/decomposable.h"

#include <string.h>

#include "base/hash.h"
#include "base/map.h"

enum {
    WORD_BITS = 64,
    LEAF_WORDS = 4,
    LEAF_SHIFT = 8,
    FEW_VARIABLES = 512,
    EMPTY = 0 /* The empty set, at any height. */
};

typedef struct leaf {
    uint64_t words[LEAF_WORDS];
} leaf;

typedef struct branch {
    uint32_t halves[2];
} branch;

typedef struct checker {
    /* A set is an index into `leaves` at height 0, and into `branches` above. */
    WS_ARRAY(leaf) leaves;
    WS_ARRAY(branch) branches;
    ws_map known_leaves;
    ws_map known_branches;
    leaf wanted;

    ws_u32_array sets;  /* A stack of the operand lists of the unions in progress. */
    ws_u32_array ranks; /* The gate's literals. */
    bool disjoint;      /* Whether the operands must not overlap. */
    bool overlapped;
    uint32_t shared_rank;
} checker;

/* What to unite within one subtrie: the sets from `first_set` to the top of the stack, and single
 * variables. */
typedef struct operands {
    uint32_t height;
    uint32_t first_rank;
    size_t first_set;
    uint32_t *ranks;
    size_t rank_count;
} operands;

static bool is_wanted(const void *context, uint64_t index)
{
    const checker *state = context;
    return memcmp(&state->leaves.items[index], &state->wanted, sizeof(leaf)) == 0;
}

static void add_word(checker *state, const operands *from, uint32_t word, uint64_t bits)
{
    uint64_t shared = state->wanted.words[word] & bits;
    if (shared && state->disjoint && !state->overlapped) {
        state->overlapped = true;
        state->shared_rank = from->first_rank + word * WORD_BITS + __builtin_ctzll(shared);
    }
    state->wanted.words[word] |= bits;
}

static ws_status unite_leaves(checker *state, const operands *from, uint32_t *result)
{
    state->wanted = (leaf){0};
    for (size_t at = from->first_set; at < state->sets.count; at++)
        for (uint32_t word = 0; word < LEAF_WORDS; word++)
            add_word(state, from, word, state->leaves.items[state->sets.items[at]].words[word]);
    for (size_t at = 0; at < from->rank_count; at++) {
        uint32_t bit = from->ranks[at] - from->first_rank;
        add_word(state, from, bit / WORD_BITS, 1ULL << bit % WORD_BITS);
    }

    for (size_t at = from->first_set; at < state->sets.count; at++) {
        *result = state->sets.items[at];
        if (is_wanted(state, *result))
            return WS_OK;
    }

    uint64_t hash = ws_hash(&state->wanted, sizeof(leaf));
    uint64_t index = ws_map_find(&state->known_leaves, hash, is_wanted, state);
    if (index == WS_MAP_ABSENT) {
        index = state->leaves.count;
        WS_TRY(ws_array_push(&state->leaves, state->wanted));
        WS_TRY(ws_map_add(&state->known_leaves, hash, index));
    }
    *result = (uint32_t)index;
    return WS_OK;
}

static ws_status find_branch(checker *state, branch wanted, uint32_t *result)
{
    uint64_t key = (uint64_t)wanted.halves[0] << 32 | wanted.halves[1];
    uint64_t index = ws_map_get(&state->known_branches, key);
    if (index == WS_MAP_ABSENT) {
        index = state->branches.count;
        if (index == UINT32_MAX)
            return ws_fail(WS_OVER_LIMIT, "the circuit has too many distinct sets of variables");
        WS_TRY(ws_array_push(&state->branches, wanted));
        WS_TRY(ws_map_add(&state->known_branches, key, index));
    }
    *result = (uint32_t)index;
    return WS_OK;
}

/* Moves the ranks below `middle` to the front, and counts them. */
static size_t split_ranks(uint32_t *ranks, size_t count, uint32_t middle)
{
    size_t low = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t rank = ranks[at];
        if (rank < middle) {
            ranks[at] = ranks[low];
            ranks[low++] = rank;
        }
    }
    return low;
}

/* Repeats can be dropped from a plain union, which is what ends the descent into equal subtries. */
static ws_status push_set(checker *state, size_t first_set, uint32_t set)
{
    bool repeats = !state->disjoint && state->sets.count > first_set &&
                   state->sets.items[state->sets.count - 1] == set;
    return set == EMPTY || repeats ? WS_OK : ws_array_push(&state->sets, set);
}

/* NOLINTNEXTLINE(misc-no-recursion): the height is at most 16. */
static ws_status unite(checker *state, const operands *from, uint32_t *result)
{
    size_t end = state->sets.count;
    if (state->overlapped || (from->rank_count == 0 && end - from->first_set < 2)) {
        *result = end > from->first_set ? state->sets.items[from->first_set] : EMPTY;
        return WS_OK;
    }
    if (from->height == 0)
        return unite_leaves(state, from, result);

    uint32_t middle = from->first_rank + (1U << (LEAF_SHIFT + from->height - 1));
    size_t low = split_ranks(from->ranks, from->rank_count, middle);
    operands parts[2] = {
        {from->height - 1, from->first_rank, end, from->ranks, low},
        {from->height - 1, middle, end, from->ranks + low, from->rank_count - low},
    };

    branch united;
    for (int half = 0; half < 2; half++) {
        for (size_t at = from->first_set; at < end; at++)
            WS_TRY(push_set(state, end, state->branches.items[state->sets.items[at]].halves[half]));
        WS_TRY(unite(state, &parts[half], &united.halves[half]));
        state->sets.count = end;
    }
    return find_branch(state, united, result);
}

static ws_status unite_children(checker *state, const ws_circuit *circuit, uint32_t height,
                                size_t index, uint32_t *scopes)
{
    ws_circuit_gate gate = circuit->gates.items[index];
    state->disjoint = gate.is_and;
    state->sets.count = 0;
    state->ranks.count = 0;
    WS_TRY(ws_array_reserve(&state->ranks, (size_t)gate.child_count));

    for (uint32_t at = 0; at < gate.child_count; at++) {
        uint32_t id = circuit->children.items[gate.first_child + at];
        if (ws_id_is_literal(circuit, id))
            state->ranks.items[state->ranks.count++] = ws_rank_of(circuit, ws_id_variable(id));
        else if (id != WS_ID_TRUE)
            WS_TRY(push_set(state, 0, scopes[id - ws_first_gate_id(circuit)]));
    }

    operands all = {height, 0, 0, state->ranks.items, state->ranks.count};
    return unite(state, &all, &scopes[index]);
}

static ws_status check_gates(checker *state, const ws_circuit *circuit, uint32_t *scopes,
                             ws_overlap *overlap)
{
    uint32_t height = 0;
    while (1U << (LEAF_SHIFT + height) < circuit->used_variables)
        height++;
    WS_TRY(ws_array_push(&state->leaves, (leaf){0}));
    WS_TRY(ws_array_push(&state->branches, (branch){0}));

    for (size_t index = 0; index < circuit->gates.count; index++) {
        WS_TRY(unite_children(state, circuit, height, index, scopes));
        if (state->overlapped) {
            overlap->gate = ws_first_gate_id(circuit) + (uint32_t)index;
            overlap->variable = 1;
            while (ws_rank_of(circuit, overlap->variable - 1) != state->shared_rank)
                overlap->variable++;
            break;
        }
    }
    return WS_OK;
}

/* The variables of one word of ranks that some AND's children share. `words` has one for each input
 * up to the last that is mentioned, and then one for each gate. */
static uint64_t shared_in_word(const ws_circuit *circuit, uint32_t word, uint64_t *words)
{
    uint32_t inputs = WS_ID_FIRST_LITERAL + 2 * circuit->rank_count;
    for (uint32_t id = WS_ID_FIRST_LITERAL; id < inputs; id++) {
        uint32_t rank = ws_rank_of(circuit, ws_id_variable(id));
        if (rank != WS_UNRANKED)
            words[id] = rank / WORD_BITS == word ? 1ULL << rank % WORD_BITS : 0;
    }

    uint32_t skipped = ws_first_gate_id(circuit) - inputs;
    uint64_t shared = 0;
    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        const uint32_t *children = circuit->children.items + gate.first_child;
        uint64_t once = 0;
        uint64_t twice = 0;
        for (uint32_t at = 0; at < gate.child_count; at++) {
            uint64_t bits = words[children[at] - (children[at] >= inputs) * skipped];
            twice |= once & bits;
            once |= bits;
        }
        words[inputs + index] = once;
        shared |= twice * gate.is_and;
    }
    return shared;
}

/* With few variables, a pass for each word of them is quicker than the tries, which are then needed
 * only to name an overlap. */
static ws_status check_by_words(const ws_circuit *circuit, bool *passed)
{
    uint64_t *words =
        ws_allocate(WS_ID_FIRST_LITERAL + 2 * (size_t)circuit->rank_count + circuit->gates.count,
                    sizeof *words);
    if (!words)
        return WS_NO_MEMORY;

    *passed = true;
    for (uint32_t word = 0; *passed && word * WORD_BITS < circuit->used_variables; word++)
        *passed = shared_in_word(circuit, word, words) == 0;
    ws_free(words);
    return WS_OK;
}

ws_status ws_find_overlap(const ws_circuit *circuit, ws_overlap *overlap)
{
    *overlap = (ws_overlap){0};
    bool passed = false;
    if (circuit->rank_count <= FEW_VARIABLES)
        WS_TRY(check_by_words(circuit, &passed));
    if (passed)
        return WS_OK;

    checker state = {0};
    uint32_t *scopes = ws_allocate(circuit->gates.count, sizeof *scopes);
    ws_status status = scopes ? check_gates(&state, circuit, scopes, overlap) : WS_NO_MEMORY;

    ws_free(scopes);
    ws_array_free(&state.leaves);
    ws_array_free(&state.branches);
    ws_array_free(&state.sets);
    ws_array_free(&state.ranks);
    ws_map_free(&state.known_leaves);
    ws_map_free(&state.known_branches);
    return status;
}
