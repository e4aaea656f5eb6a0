/* The format of d4 and Ganak: nodes and arcs in any order, with the root declared first. The whole
 * graph is read, and then walked depth first so that the builder gets children before parents. */
#include <inttypes.h>

#include "circuit/formats/ids.h"
#include "circuit/formats/reader.h"

typedef enum visit { UNSEEN, OPEN, BUILT } visit;

typedef struct d4_node {
    int64_t id;
    uint32_t line;      /* Of its declaration; until there is one, of its first mention. */
    uint32_t first_arc; /* Or WS_NO_INDEX. */
    union {
        uint32_t last_arc; /* While reading. */
        uint32_t next_arc; /* While OPEN: the first arc still to follow. */
        ws_gate gate;      /* Once BUILT. */
    };
    char kind; /* 'o', 'a', 't' or 'f'; 0 until it is declared. */
    uint8_t visit;
} d4_node;

typedef struct d4_arc {
    uint32_t next; /* From the same node, or WS_NO_INDEX. */
    uint32_t target;
    uint32_t line;
    uint32_t literals_end; /* They start where those of the arc before it in the file end. */
} d4_arc;

typedef struct d4_graph {
    ws_reader *reader;
    ws_ids ids;
    WS_ARRAY(d4_node) nodes;
    WS_ARRAY(d4_arc) arcs;
    WS_ARRAY(int32_t) literals;
    uint32_t root;
    size_t built_count;
    ws_u32_array path;      /* The OPEN nodes. */
    ws_u32_array conjuncts; /* Scratch space for one arc. */
} d4_graph;

#define fail_at(graph, line, ...)                                                                  \
    ws_fail_at(WS_BAD_INPUT, (graph)->reader->tokens.name, line, __VA_ARGS__)

/* Takes an id, and gives its node, which is new if this is the first mention. */
static ws_status read_id(d4_graph *graph, uint32_t *index)
{
    ws_tokens *tokens = &graph->reader->tokens;
    int64_t id = 0;
    WS_TRY(ws_tokens_integer(tokens, "a node id", 0, WS_MAX_INTEGER, &id));
    *index = ws_ids_get(&graph->ids, id);
    if (*index != WS_NO_INDEX)
        return WS_OK;

    if (graph->nodes.count == WS_MAX_GATES)
        return ws_fail_at(WS_OVER_LIMIT, tokens->name, tokens->line,
                          "the file has more nodes than the limit of %d", WS_MAX_GATES);
    *index = (uint32_t)graph->nodes.count;
    d4_node node = {.id = id, .line = tokens->line, .first_arc = WS_NO_INDEX};
    WS_TRY(ws_array_push(&graph->nodes, node));
    return ws_ids_add(&graph->ids, id, *index);
}

static ws_status read_node(d4_graph *graph)
{
    ws_tokens *tokens = &graph->reader->tokens;
    ws_word word = ws_tokens_word(tokens);
    char kind = ws_word_letter(word);
    if (kind != 'o' && kind != 'a' && kind != 't' && kind != 'f')
        return ws_tokens_fail(tokens, "expected a d4 node (o, a, t or f) or an arc, found %s",
                              ws_quote(word).text);

    uint32_t index = 0;
    int64_t last = 0;
    WS_TRY(read_id(graph, &index));
    WS_TRY(ws_tokens_integer(tokens, "the closing 0", 0, WS_MAX_INTEGER, &last));
    if (last != 0 && ws_tokens_more(tokens))
        return ws_tokens_fail(tokens, "extra numbers on a node line: this is d4's certified "
                                      "dialect, which is not read; compile again without -drat");
    if (last != 0)
        return ws_tokens_fail(tokens, "expected the closing 0, found %" PRId64, last);

    d4_node *node = &graph->nodes.items[index];
    if (node->kind)
        return ws_tokens_fail(tokens, "node %" PRId64 " is declared twice, first on line %" PRIu32,
                              node->id, node->line);
    node->kind = kind;
    node->line = tokens->line;
    if (graph->root == WS_NO_INDEX)
        graph->root = index;
    return ws_tokens_end_line(tokens);
}

static ws_status read_arc(d4_graph *graph)
{
    ws_tokens *tokens = &graph->reader->tokens;
    d4_arc arc = {.next = WS_NO_INDEX, .line = tokens->line};
    uint32_t source = 0;
    WS_TRY(read_id(graph, &source));
    WS_TRY(read_id(graph, &arc.target));

    for (;;) {
        int32_t literal = 0;
        WS_TRY(ws_reader_literal(graph->reader, true, &literal));
        if (literal == 0)
            break;
        WS_TRY(ws_array_push(&graph->literals, literal));
    }
    if (graph->arcs.count + graph->literals.count >= WS_MAX_EDGES)
        return ws_fail_at(WS_OVER_LIMIT, tokens->name, tokens->line,
                          "the file has more edges than the limit of %d", WS_MAX_EDGES);

    uint32_t index = (uint32_t)graph->arcs.count;
    arc.literals_end = (uint32_t)graph->literals.count;
    WS_TRY(ws_array_push(&graph->arcs, arc));

    d4_node *node = &graph->nodes.items[source];
    if (node->first_arc == WS_NO_INDEX)
        node->first_arc = index;
    else
        graph->arcs.items[node->last_arc].next = index;
    node->last_arc = index;
    return ws_tokens_end_line(tokens);
}

static ws_status read_lines(d4_graph *graph)
{
    ws_tokens *tokens = &graph->reader->tokens;
    do
        WS_TRY(ws_is_digit(ws_tokens_peek(tokens)) ? read_arc(graph) : read_node(graph));
    while (ws_tokens_next_line(tokens));
    return tokens->status;
}

static bool is_constant(const d4_node *node)
{
    return node->kind == 't' || node->kind == 'f';
}

static ws_status check_nodes(const d4_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const d4_node *node = &graph->nodes.items[i];
        if (!node->kind)
            return fail_at(graph, node->line, "node %" PRId64 " is not declared", node->id);
        if (is_constant(node) && node->first_arc != WS_NO_INDEX)
            return fail_at(graph, graph->arcs.items[node->first_arc].line,
                           "an arc leaves node %" PRId64 ", which is a constant", node->id);
    }

    /* d4 writes the root's arc last, so this is what any cut of its output looks like. */
    const d4_node *root = &graph->nodes.items[graph->root];
    if (!is_constant(root) && root->first_arc == WS_NO_INDEX && graph->nodes.count > 1)
        return fail_at(graph, graph->reader->tokens.line,
                       "the file is cut short: it ends with no arc from the root, node %" PRId64,
                       root->id);
    return WS_OK;
}

/* An arc is its target conjoined with its literals. */
static ws_status build_arc(d4_graph *graph, uint32_t index, ws_gate *gate)
{
    ws_builder *builder = graph->reader->builder;
    const d4_arc *arc = &graph->arcs.items[index];
    uint32_t start = index > 0 ? arc[-1].literals_end : 0;
    *gate = graph->nodes.items[arc->target].gate;
    if (start == arc->literals_end)
        return WS_OK;

    ws_u32_array *conjuncts = &graph->conjuncts;
    conjuncts->count = 0;
    ws_builder_set_line(builder, arc->line);
    WS_TRY(ws_array_push(conjuncts, *gate));
    for (uint32_t i = start; i < arc->literals_end; i++)
        WS_TRY(ws_array_push(conjuncts, ws_builder_literal(builder, graph->literals.items[i])));
    *gate = ws_builder_and(builder, conjuncts->items, conjuncts->count);
    return WS_OK;
}

static ws_status build_node(d4_graph *graph, d4_node *node)
{
    ws_reader *reader = graph->reader;
    ws_u32_array *children = &reader->children;
    children->count = 0;
    for (uint32_t arc = node->first_arc; arc != WS_NO_INDEX; arc = graph->arcs.items[arc].next) {
        ws_gate gate = WS_NO_GATE;
        WS_TRY(build_arc(graph, arc, &gate));
        WS_TRY(ws_array_push(children, gate));
    }

    ws_builder_set_line(reader->builder, node->line);
    if (node->kind == 'a' || node->kind == 't')
        node->gate = ws_builder_and(reader->builder, children->items, children->count);
    else
        node->gate = ws_builder_or(reader->builder, children->items, children->count);
    node->visit = BUILT;
    graph->built_count++;
    return ws_reader_check_gate(reader, node->line, node->gate);
}

static ws_status open_node(d4_graph *graph, uint32_t index)
{
    d4_node *node = &graph->nodes.items[index];
    node->visit = OPEN;
    node->next_arc = node->first_arc;
    return ws_array_push(&graph->path, index);
}

/* Builds all that `start` reaches and that is not built yet. */
static ws_status build_from(d4_graph *graph, uint32_t start)
{
    WS_TRY(open_node(graph, start));
    while (graph->path.count > 0) {
        d4_node *node = &graph->nodes.items[graph->path.items[graph->path.count - 1]];
        if (node->next_arc == WS_NO_INDEX) {
            WS_TRY(build_node(graph, node));
            graph->path.count--;
            continue;
        }

        const d4_arc *arc = &graph->arcs.items[node->next_arc];
        const d4_node *target = &graph->nodes.items[arc->target];
        node->next_arc = arc->next;
        if (target->visit == OPEN)
            return fail_at(graph, arc->line,
                           "the arc from node %" PRId64 " to node %" PRId64 " closes a cycle",
                           node->id, target->id);
        if (arc->target == graph->root)
            return fail_at(graph, arc->line,
                           "an arc enters node %" PRId64 ", which is the root because it is "
                           "declared first; declare the true root before it",
                           target->id);
        if (target->visit == UNSEEN)
            WS_TRY(open_node(graph, arc->target));
    }
    return WS_OK;
}

/* Valid files can have these too, so they are only warnings. */
static void warn_of_missing_arcs(const d4_graph *graph)
{
    const d4_node *childless = NULL;
    const d4_node *unreached = NULL;
    for (size_t i = graph->nodes.count; i-- > 0;) {
        const d4_node *node = &graph->nodes.items[i];
        if (is_constant(node))
            continue;
        if (node->visit == UNSEEN)
            unreached = node;
        else if (node->first_arc == WS_NO_INDEX)
            childless = node;
    }

    const char *name = graph->reader->tokens.name;
    if (childless)
        ws_warn_at(name, childless->line,
                   "node %" PRId64 " has no arcs, so it is %s; the file may be cut short",
                   childless->id, childless->kind == 'a' ? "true" : "false");
    else if (unreached)
        ws_warn_at(name, unreached->line,
                   "the root does not reach node %" PRId64 " (%zu such in all); Ganak leaves dead "
                   "nodes, but another file may be cut short",
                   unreached->id, graph->nodes.count - graph->built_count);
}

static ws_status translate(d4_graph *graph, ws_gate *root)
{
    WS_TRY(read_lines(graph));
    ws_ids_free(&graph->ids);
    WS_TRY(check_nodes(graph));

    WS_TRY(build_from(graph, graph->root));
    *root = graph->nodes.items[graph->root].gate;
    warn_of_missing_arcs(graph);

    /* Dead nodes get the same checks. The builder drops them. */
    for (uint32_t i = 0; graph->built_count < graph->nodes.count; i++)
        if (graph->nodes.items[i].visit == UNSEEN)
            WS_TRY(build_from(graph, i));
    return WS_OK;
}

ws_status ws_read_d4(ws_reader *reader, ws_gate *root)
{
    d4_graph graph = {.reader = reader, .root = WS_NO_INDEX};
    ws_status status = translate(&graph, root);

    ws_ids_free(&graph.ids);
    ws_array_free(&graph.nodes);
    ws_array_free(&graph.arcs);
    ws_array_free(&graph.literals);
    ws_array_free(&graph.path);
    ws_array_free(&graph.conjuncts);
    return status;
}
