/* Three rules, applied depth first with a cache of results:
 *
 *   A literal excludes its opposite.
 *   An OR excludes a node if all of its children do.
 *   An AND excludes a node if one of its children does.
 *
 * They find every exclusion between nodes whose ANDs split the variables alike, as an SDD's do. */
#include "circuit/analysis/exclusion.h"

#include "base/hash.h"

enum {
    MASK_BITS = 64,
    DECISION_REACH = 64, /* How many children of an AND are searched for a decision's literal. */
    CACHE_ENTRIES_PER_GATE = 32,
    MAX_CACHE_ENTRIES = 1 << 23
};

/* Bounds on the literals below a node, by their variables' ranks. */
typedef struct outline {
    uint64_t masks[2]; /* Of true and of false literals, with the ranks folded into one word. */
    uint32_t lowest;
    uint32_t highest;
} outline;

/* A pair whose first node's children are being tried against the second. */
typedef struct goal {
    uint32_t split;
    uint32_t whole;
    uint32_t next_child;
    bool may_swap; /* If no child of this AND succeeds, the other's children are still to try. */
} goal;

typedef enum outcome { NOT_PROVED, PROVED, OPEN } outcome;

struct ws_prover {
    const ws_circuit *circuit;
    uint32_t first_gate;
    outline *outlines; /* Per gate. */
    bool *marks;       /* By id, up to the gates; all false between calls. */
    /* A pair's key, plus 1 if it is proved. A newer pair takes an older one's place. */
    uint64_t *cache;
    size_t cache_size;
    WS_ARRAY(goal) goals;
};

static ws_circuit_gate gate_of(const ws_prover *prover, uint32_t id)
{
    return prover->circuit->gates.items[id - prover->first_gate];
}

static uint32_t child_of(const ws_prover *prover, ws_circuit_gate gate, uint32_t at)
{
    return prover->circuit->children.items[gate.first_child + at];
}

static bool is_and(const ws_prover *prover, uint32_t id)
{
    return id >= prover->first_gate && (bool)gate_of(prover, id).is_and;
}

static bool is_or(const ws_prover *prover, uint32_t id)
{
    return id >= prover->first_gate && !gate_of(prover, id).is_and;
}

static outline outline_of(const ws_prover *prover, uint32_t id)
{
    if (id >= prover->first_gate)
        return prover->outlines[id - prover->first_gate];
    if (id < WS_ID_FIRST_LITERAL)
        return (outline){.lowest = UINT32_MAX};

    uint32_t rank = ws_rank_of(prover->circuit, ws_id_variable(id));
    outline literal = {.lowest = rank, .highest = rank};
    literal.masks[id % 2] = UINT64_C(1) << rank % MASK_BITS;
    return literal;
}

static void draw_outlines(ws_prover *prover)
{
    for (size_t index = 0; index < prover->circuit->gates.count; index++) {
        ws_circuit_gate gate = prover->circuit->gates.items[index];
        outline all = {.lowest = UINT32_MAX};
        for (uint32_t at = 0; at < gate.child_count; at++) {
            outline child = outline_of(prover, child_of(prover, gate, at));
            all.masks[0] |= child.masks[0];
            all.masks[1] |= child.masks[1];
            all.lowest = WS_MIN(all.lowest, child.lowest);
            all.highest = WS_MAX(all.highest, child.highest);
        }
        prover->outlines[index] = all;
    }
}

ws_status ws_prover_create(const ws_circuit *circuit, ws_prover **prover)
{
    ws_prover *made = *prover = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;

    made->circuit = circuit;
    made->first_gate = ws_first_gate_id(circuit);
    made->cache_size = 1;
    while (made->cache_size <
           WS_MIN(CACHE_ENTRIES_PER_GATE * circuit->gates.count, MAX_CACHE_ENTRIES))
        made->cache_size *= 2;
    made->cache = ws_allocate(made->cache_size, sizeof *made->cache);
    made->outlines = ws_allocate(circuit->gates.count, sizeof *made->outlines);
    made->marks = ws_allocate(made->first_gate, sizeof *made->marks);
    if (!made->cache || !made->outlines || !made->marks) {
        ws_prover_destroy(made);
        *prover = NULL;
        return WS_NO_MEMORY;
    }
    draw_outlines(made);
    return WS_OK;
}

void ws_prover_destroy(ws_prover *prover)
{
    if (!prover)
        return;

    ws_free(prover->cache);
    ws_free(prover->outlines);
    ws_free(prover->marks);
    ws_array_free(&prover->goals);
    ws_free(prover);
}

/* The leading children of an AND, or else the node itself. */
static const uint32_t *conjuncts(const ws_prover *prover, const uint32_t *id, uint32_t *count)
{
    *count = 1;
    if (!is_and(prover, *id))
        return id;

    ws_circuit_gate gate = gate_of(prover, *id);
    *count = WS_MIN((uint32_t)gate.child_count, (uint32_t)DECISION_REACH);
    return prover->circuit->children.items + gate.first_child;
}

static void mark_opposites(ws_prover *prover, uint32_t id, bool mark)
{
    uint32_t count;
    const uint32_t *ids = conjuncts(prover, &id, &count);
    for (uint32_t at = 0; at < count; at++)
        if (ws_id_is_literal(prover->circuit, ids[at]))
            prover->marks[ids[at] ^ 1] = mark;
}

bool ws_prover_sees_decision(ws_prover *prover, uint32_t first, uint32_t second)
{
    uint32_t count;
    const uint32_t *ids = conjuncts(prover, &second, &count);
    bool found = false;
    mark_opposites(prover, first, true);
    for (uint32_t at = 0; at < count && !found; at++)
        found = ids[at] < prover->first_gate && prover->marks[ids[at]];
    mark_opposites(prover, first, false);
    return found;
}

/* Every node here has a model, so two exclude each other only through opposite literals. */
static bool may_clash(const ws_prover *prover, uint32_t first, uint32_t second)
{
    outline a = outline_of(prover, first);
    outline b = outline_of(prover, second);
    return a.lowest <= b.highest && b.lowest <= a.highest &&
           ((a.masks[0] & b.masks[1]) | (a.masks[1] & b.masks[0]));
}

static uint64_t key_of(uint32_t first, uint32_t second)
{
    return ((uint64_t)WS_MAX(first, second) << 32 | WS_MIN(first, second)) << 1;
}

static uint64_t *cache_entry(const ws_prover *prover, uint64_t key)
{
    return &prover->cache[ws_mix(key) & (prover->cache_size - 1)];
}

static outcome look_up(ws_prover *prover, uint32_t first, uint32_t second)
{
    if (first == second || !may_clash(prover, first, second))
        return NOT_PROVED;
    if (first < prover->first_gate && second < prover->first_gate)
        return PROVED;

    uint64_t key = key_of(first, second);
    uint64_t entry = *cache_entry(prover, key);
    if (entry >> 1 == key >> 1)
        return entry & 1 ? PROVED : NOT_PROVED;
    return ws_prover_sees_decision(prover, first, second) ? PROVED : OPEN;
}

static bool one_child_clashes(const ws_prover *prover, uint32_t split, uint32_t whole)
{
    ws_circuit_gate gate = gate_of(prover, split);
    if (gate.child_count > DECISION_REACH)
        return false;

    uint32_t clashes = 0;
    for (uint32_t at = 0; at < gate.child_count; at++)
        clashes += may_clash(prover, child_of(prover, gate, at), whole);
    return clashes <= 1;
}

/* Prefers a split that loses no proof: of an AND that meets the other node in one child, of an OR,
 * or of an AND against a literal. */
static goal choose_split(const ws_prover *prover, uint32_t first, uint32_t second)
{
    goal later = {.split = WS_MAX(first, second), .whole = WS_MIN(first, second)};
    goal earlier = {.split = later.whole, .whole = later.split};
    if (later.whole < prover->first_gate)
        return later;
    if (is_and(prover, later.split) && one_child_clashes(prover, later.split, later.whole))
        return later;
    if (is_and(prover, earlier.split) && one_child_clashes(prover, earlier.split, earlier.whole))
        return earlier;
    if (is_or(prover, later.split))
        return later;
    if (is_or(prover, earlier.split))
        return earlier;

    later.may_swap = true;
    return later;
}

/* Given how the goal's latest child came out, says how the goal does. */
static outcome advance(const ws_prover *prover, goal *top, outcome latest)
{
    ws_circuit_gate gate = gate_of(prover, top->split);
    if (latest == (gate.is_and ? PROVED : NOT_PROVED))
        return latest;
    if (top->next_child < gate.child_count)
        return OPEN;
    if (!top->may_swap)
        return latest;

    *top = (goal){.split = top->whole, .whole = top->split};
    return OPEN;
}

ws_status ws_prove_exclusion(ws_prover *prover, uint32_t first, uint32_t second, uint64_t *steps,
                             bool *proved)
{
    *proved = false;
    prover->goals.count = 0;
    while (*steps > 0) {
        --*steps;
        outcome latest = look_up(prover, first, second);
        if (latest == OPEN)
            WS_TRY(ws_array_push(&prover->goals, choose_split(prover, first, second)));

        while (latest != OPEN && prover->goals.count) {
            goal *top = &prover->goals.items[prover->goals.count - 1];
            latest = advance(prover, top, latest);
            if (latest != OPEN) {
                uint64_t key = key_of(top->split, top->whole);
                *cache_entry(prover, key) = key + (latest == PROVED);
                prover->goals.count--;
            }
        }
        if (latest != OPEN) {
            *proved = latest == PROVED;
            break;
        }

        goal *top = &prover->goals.items[prover->goals.count - 1];
        first = child_of(prover, gate_of(prover, top->split), top->next_child++);
        second = top->whole;
    }
    return WS_OK;
}
