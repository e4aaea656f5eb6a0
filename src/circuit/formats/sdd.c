/* The SDD format. Ids are arbitrary, children come before their parents, and the root is last. */
#include <inttypes.h>

#include "circuit/formats/ids.h"
#include "circuit/formats/reader.h"

static inline ws_status read_reference(ws_reader *reader, const ws_ids *ids, const char *what,
                                       ws_gate *gate)
{
    int64_t id = 0;
    WS_TRY(ws_tokens_integer(&reader->tokens, what, 0, WS_MAX_INTEGER, &id));
    uint32_t index = ws_ids_get(ids, id);
    if (index == WS_NO_INDEX)
        return ws_tokens_fail(&reader->tokens, "node %" PRId64 " is not declared above this line",
                              id);
    *gate = ws_reader_use(reader, index);
    return WS_OK;
}

static ws_status read_decision(ws_reader *reader, const ws_ids *ids, ws_gate *gate)
{
    ws_tokens *tokens = &reader->tokens;
    ws_u32_array *elements = &reader->children;
    int64_t count = 0;
    WS_TRY(ws_tokens_integer(tokens, "an element count", 0, WS_MAX_EDGES, &count));

    elements->count = 0;
    while (ws_tokens_more(tokens)) {
        ws_gate pair[2];
        WS_TRY(read_reference(reader, ids, "a prime's id", &pair[0]));
        WS_TRY(read_reference(reader, ids, "a sub's id", &pair[1]));
        WS_TRY(ws_array_push(elements, ws_builder_and(reader->builder, pair, 2)));
    }

    if (elements->count != (size_t)count)
        return ws_tokens_fail(tokens, "the element count is %" PRId64 ", but the line lists %zu",
                              count, elements->count);
    *gate = ws_builder_or(reader->builder, elements->items, elements->count);
    return WS_OK;
}

static ws_status read_gate(ws_reader *reader, const ws_ids *ids, char kind, ws_gate *gate)
{
    if (kind == 'T' || kind == 'F') {
        *gate = ws_builder_constant(reader->builder, kind == 'T');
        return WS_OK;
    }

    int64_t vtree = 0;
    WS_TRY(ws_tokens_integer(&reader->tokens, "a vtree id", 0, WS_MAX_INTEGER, &vtree));
    if (kind == 'D')
        return read_decision(reader, ids, gate);

    int32_t literal = 0;
    WS_TRY(ws_reader_literal(reader, false, &literal));
    *gate = ws_builder_literal(reader->builder, literal);
    return WS_OK;
}

static ws_status read_node(ws_reader *reader, ws_ids *ids)
{
    ws_tokens *tokens = &reader->tokens;
    ws_word word = ws_tokens_word(tokens);
    char kind = ws_word_letter(word);
    if (kind != 'F' && kind != 'T' && kind != 'L' && kind != 'D')
        return ws_tokens_fail(tokens, "expected an SDD node (F, T, L or D), found %s",
                              ws_quote(word).text);

    int64_t id = 0;
    WS_TRY(ws_tokens_integer(tokens, "a node id", 0, WS_MAX_INTEGER, &id));
    if (ws_ids_get(ids, id) != WS_NO_INDEX)
        return ws_tokens_fail(tokens, "node %" PRId64 " is declared twice", id);

    ws_gate gate = WS_NO_GATE;
    ws_builder_set_line(reader->builder, tokens->line);
    WS_TRY(read_gate(reader, ids, kind, &gate));
    WS_TRY(ws_reader_list(reader, gate));
    return ws_ids_add(ids, id, (uint32_t)reader->listed.count - 1);
}

static ws_status read_nodes(ws_reader *reader, ws_ids *ids)
{
    while (ws_tokens_next_line(&reader->tokens))
        WS_TRY(read_node(reader, ids));
    return reader->tokens.status;
}

ws_status ws_read_sdd(ws_reader *reader, ws_gate *root)
{
    ws_tokens *tokens = &reader->tokens;
    int64_t claimed = 0;
    ws_tokens_word(tokens);
    WS_TRY(ws_tokens_integer(tokens, "a node count", 1, WS_MAX_GATES, &claimed));
    WS_TRY(ws_tokens_end_line(tokens));
    if (reader->path && !reader->variables_origin)
        WS_TRY(ws_read_vtree_beside(reader));

    ws_ids ids = {0};
    ws_status status = read_nodes(reader, &ids);
    ws_ids_free(&ids);
    WS_TRY(status);

    size_t found = reader->listed.count;
    if (found < (size_t)claimed)
        return ws_tokens_fail(tokens,
                              "the file is cut short: it ends after %zu of the %" PRId64
                              " nodes in its header",
                              found, claimed);
    if (found > (size_t)claimed)
        ws_warn_at(tokens->name, tokens->line,
                   "the header counts %" PRId64
                   " nodes, but the file has %zu; the last is the root",
                   claimed, found);

    *root = ws_reader_last(reader);
    return WS_OK;
}
