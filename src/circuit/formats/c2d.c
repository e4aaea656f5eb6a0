/* The format of c2d, dsharp and miniC2D. A node's id is its position, and the root is last. */
#include <inttypes.h>

#include "circuit/formats/reader.h"

/* Compilers get these counts wrong, so they are only evidence that a file is cut short. */
typedef struct counts {
    int64_t nodes;
    int64_t edges;
} counts;

static ws_status read_header(ws_reader *reader, counts *claimed)
{
    ws_tokens *tokens = &reader->tokens;
    int64_t variables = 0;
    ws_tokens_word(tokens);
    WS_TRY(ws_tokens_integer(tokens, "a node count", 0, WS_MAX_GATES, &claimed->nodes));
    WS_TRY(ws_tokens_integer(tokens, "an edge count", 0, WS_MAX_EDGES, &claimed->edges));
    WS_TRY(ws_tokens_integer(tokens, "a variable count", 0, WS_MAX_VARIABLES, &variables));
    ws_reader_declare_variables(reader, (uint32_t)variables, "the header");
    return ws_tokens_end_line(tokens);
}

static ws_status read_children(ws_reader *reader)
{
    ws_tokens *tokens = &reader->tokens;
    int64_t count = 0;
    WS_TRY(ws_tokens_integer(tokens, "a child count", 0, WS_MAX_EDGES, &count));

    while (ws_tokens_more(tokens)) {
        int64_t child = 0;
        WS_TRY(ws_tokens_integer(tokens, "a child's id", 0, WS_MAX_INTEGER, &child));
        if ((uint64_t)child >= reader->listed.count)
            return ws_tokens_fail(tokens,
                                  "child %" PRId64 " does not come before this node, which is %zu",
                                  child, reader->listed.count);
        WS_TRY(ws_array_push(&reader->children, ws_reader_use(reader, (size_t)child)));
    }

    if (reader->children.count != (size_t)count)
        return ws_tokens_fail(tokens, "the child count is %" PRId64 ", but the line lists %zu",
                              count, reader->children.count);
    return WS_OK;
}

static ws_status read_node(ws_reader *reader)
{
    ws_tokens *tokens = &reader->tokens;
    ws_builder *builder = reader->builder;
    ws_u32_array *children = &reader->children;
    int32_t literal = 0;
    int64_t decision = 0;

    children->count = 0;
    ws_builder_set_line(builder, tokens->line);
    ws_word kind = ws_tokens_word(tokens);
    switch (ws_word_letter(kind)) {
    case 'L':
        WS_TRY(ws_reader_literal(reader, false, &literal));
        return ws_reader_list(reader, ws_builder_literal(builder, literal));
    case 'A':
        WS_TRY(read_children(reader));
        return ws_reader_list(reader, ws_builder_and(builder, children->items, children->count));
    case 'O':
        WS_TRY(ws_tokens_integer(tokens, "a decision variable or 0", -WS_MAX_VARIABLES,
                                 WS_MAX_VARIABLES, &decision));
        WS_TRY(read_children(reader));
        return ws_reader_list(reader, ws_builder_or(builder, children->items, children->count));
    default:
        return ws_tokens_fail(tokens, "expected a c2d node (L, A or O), found %s",
                              ws_quote(kind).text);
    }
}

/* Any prefix of a c2d file is a circuit too, with another root. It shows by falling short of both
 * counts while leaving nodes unused. */
static ws_status check_length(const ws_reader *reader, counts claimed, counts found)
{
    const ws_tokens *tokens = &reader->tokens;
    bool loose_ends =
        found.nodes > 0 && found.edges < claimed.edges && ws_reader_unused(reader) > 0;
    if (found.nodes < claimed.nodes && (found.nodes == 0 || loose_ends))
        return ws_tokens_fail(tokens,
                              "the file is cut short: it ends after %" PRId64 " of the %" PRId64
                              " nodes in its header, with no root over them",
                              found.nodes, claimed.nodes);

    if (found.nodes < claimed.nodes)
        ws_warn_at(tokens->name, tokens->line,
                   "the file ends after %" PRId64 " of the %" PRId64
                   " nodes in its header; it may be cut short",
                   found.nodes, claimed.nodes);
    else if (loose_ends)
        ws_warn_at(tokens->name, tokens->line,
                   "the file ends after %" PRId64 " of the %" PRId64
                   " edges in its header, with nodes unused; it may be cut short",
                   found.edges, claimed.edges);
    return WS_OK;
}

ws_status ws_read_c2d(ws_reader *reader, ws_gate *root)
{
    counts claimed = {0};
    counts found = {0};
    WS_TRY(read_header(reader, &claimed));

    while (ws_tokens_next_line(&reader->tokens)) {
        WS_TRY(read_node(reader));
        found.nodes++;
        found.edges += (int64_t)reader->children.count;
    }
    WS_TRY(reader->tokens.status);
    WS_TRY(check_length(reader, claimed, found));

    /* dsharp writes a tautology as a header alone. */
    *root = found.nodes == 0 ? ws_builder_constant(reader->builder, true) : ws_reader_last(reader);
    return WS_OK;
}
