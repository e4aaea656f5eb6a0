#include "graph/passes/order.h"

#include <stdlib.h>
#include <string.h>

#include "graph/passes/rewrite.h"

enum { MAX_CLOCK = 64, BASE_STEPS = 1 << 22, STEPS_PER_ITEM = 128 };

/* The clock of the node in hand. Nodes are stored plus one, so that zero means none. */
typedef struct draft {
    uint32_t *latest; /* By chain. */
    uint32_t *chains; /* Those whose `latest` is set. */
    size_t count;
    uint32_t *tails; /* By chain. */
    uint32_t chain_count;
} draft;

static void enter(draft *clock, const ws_order *order, uint32_t ancestor)
{
    uint32_t chain = order->nodes[ancestor].chain;
    if (!clock->latest[chain])
        clock->chains[clock->count++] = chain;
    clock->latest[chain] = WS_MAX(clock->latest[chain], ancestor + 1);
}

/* Later edges come first, since only they can imply an earlier one. */
static void gather(ws_order *order, draft *clock, uint32_t node)
{
    const ws_dag_node *self = &order->dag->nodes.items[node];
    for (size_t at = self->first_edge + self->edge_count; at-- > self->first_edge;) {
        ws_dag_edge edge = order->dag->edges.items[at];
        if (edge.kind != WS_DAG_EDGE_FULL)
            continue;

        ws_order_node *from = &order->nodes[edge.from];
        from->exits++;
        order->implied[at] = clock->latest[from->chain] > edge.from;
        if (order->implied[at])
            continue;

        enter(clock, order, edge.from);
        for (size_t index = 0; index < from->clock_size; index++)
            enter(clock, order, order->clocks.items[from->clock_start + index]);
        order->nodes[node].horizon = WS_MAX(order->nodes[node].horizon, from->horizon);
    }
}

/* Stores the clock, and puts the node on a chain that ends in an ancestor, or else on a new one. */
static ws_status settle(ws_order *order, draft *clock, uint32_t node)
{
    ws_order_node *self = &order->nodes[node];
    WS_TRY(ws_array_reserve(&order->clocks, clock->count + 1));
    uint32_t *entries = order->clocks.items + order->clocks.count;

    uint32_t best = 0;
    self->chain = clock->chain_count;
    for (size_t index = 0; index < clock->count; index++) {
        uint32_t chain = clock->chains[index];
        entries[index] = clock->latest[chain] - 1;
        if (clock->latest[chain] == clock->tails[chain] && clock->tails[chain] > best) {
            best = clock->tails[chain];
            self->chain = chain;
        }
        clock->latest[chain] = 0;
    }
    clock->chain_count += !best;
    clock->tails[self->chain] = node + 1;

    if (clock->count > MAX_CLOCK) {
        size_t dropped = clock->count - MAX_CLOCK;
        qsort(entries, clock->count, sizeof *entries, ws_compare_nodes);
        self->horizon = WS_MAX(self->horizon, entries[dropped - 1] + 1);
        memmove(entries, entries + dropped, MAX_CLOCK * sizeof *entries);
    }
    self->clock_start = order->clocks.count;
    self->clock_size = (uint32_t)WS_MIN(clock->count, MAX_CLOCK);
    order->clocks.count += self->clock_size;
    clock->count = 0;
    return WS_OK;
}

ws_status ws_order_create(const ws_dag *dag, ws_order *order)
{
    size_t count = dag->nodes.count;
    *order = (ws_order){.dag = dag,
                        .nodes = ws_allocate(count, sizeof *order->nodes),
                        .implied = ws_allocate(dag->edges.count, sizeof *order->implied),
                        .stack = ws_allocate(count, sizeof *order->stack),
                        .allowance = BASE_STEPS + STEPS_PER_ITEM * (count + dag->edges.count)};
    uint32_t *room = ws_allocate(3 * count, sizeof *room);
    if (!order->nodes || !order->implied || !order->stack || !room) {
        ws_free(room);
        return WS_NO_MEMORY;
    }

    draft clock = {.latest = room, .chains = room + count, .tails = room + 2 * count};
    ws_status status = WS_OK;
    for (uint32_t node = 0; node < count && status == WS_OK; node++) {
        gather(order, &clock, node);
        status = settle(order, &clock, node);
    }
    ws_free(room);
    return status;
}

void ws_order_free(ws_order *order)
{
    ws_free(order->nodes);
    ws_free(order->implied);
    ws_free(order->stack);
    ws_array_free(&order->clocks);
}

static bool spend(ws_order *order, uint64_t steps)
{
    order->exhausted |= steps > order->allowance;
    order->allowance -= WS_MIN(steps, order->allowance);
    return !order->exhausted;
}

static bool clock_shows(const ws_order *order, uint32_t earlier, uint32_t later)
{
    const ws_order_node *self = &order->nodes[later];
    uint32_t chain = order->nodes[earlier].chain;
    if (chain == self->chain)
        return true;

    for (size_t index = 0; index < self->clock_size; index++) {
        uint32_t ancestor = order->clocks.items[self->clock_start + index];
        if (ancestor >= earlier && order->nodes[ancestor].chain == chain)
            return true;
    }
    return false;
}

/* The position of the node's first edge that leaves `from` or a later node. */
static size_t first_edge_from(const ws_dag *dag, uint32_t node, uint32_t from)
{
    size_t low = 0;
    for (size_t high = dag->nodes.items[node].edge_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ws_dag_edge_at(dag, node, middle)->from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool search(ws_order *order, uint32_t earlier, uint32_t later)
{
    const ws_dag *dag = order->dag;
    size_t depth = 0;
    order->stack[depth++] = later;
    order->searches++;

    while (depth) {
        uint32_t node = order->stack[--depth];
        for (size_t index = first_edge_from(dag, node, earlier);
             index < dag->nodes.items[node].edge_count; index++) {
            ws_dag_edge edge = *ws_dag_edge_at(dag, node, index);
            ws_order_node *from = &order->nodes[edge.from];
            if (!spend(order, 1))
                return false;
            if (edge.kind != WS_DAG_EDGE_FULL || from->visit == order->searches)
                continue;
            if (clock_shows(order, earlier, edge.from))
                return true;

            from->visit = order->searches;
            if (earlier < from->horizon)
                order->stack[depth++] = edge.from;
        }
    }
    return false;
}

bool ws_order_precedes(ws_order *order, uint32_t earlier, uint32_t later)
{
    bool may_search = spend(order, 1);
    if (earlier >= later)
        return false;

    return clock_shows(order, earlier, later) ||
           (may_search && earlier < order->nodes[later].horizon && search(order, earlier, later));
}
