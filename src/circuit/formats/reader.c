#include "circuit/formats/reader.h"

#include <inttypes.h>
#include <stdlib.h>

void ws_reader_declare_variables(ws_reader *reader, uint32_t variables, const char *origin)
{
    if (reader->variables_origin)
        return;
    reader->variables = variables;
    reader->variables_origin = origin;
    ws_builder_declare_variables(reader->builder, variables);
}

ws_status ws_reader_literal(ws_reader *reader, bool or_zero, int32_t *literal)
{
    WS_TRY(ws_tokens_literal(&reader->tokens, or_zero, literal));
    if (reader->variables_origin && (uint32_t)abs(*literal) > reader->variables)
        return ws_tokens_fail(&reader->tokens,
                              "literal %" PRId32 " is out of range: the variable count is %" PRIu32
                              ", from %s",
                              *literal, reader->variables, reader->variables_origin);
    return WS_OK;
}

ws_status ws_reader_check_gate(ws_reader *reader, uint32_t line, ws_gate gate)
{
    if (gate != WS_NO_GATE)
        return WS_OK;
    ws_status status = ws_builder_status(reader->builder);
    return ws_fail_at(status, reader->tokens.name, line, "%s", ws_last_error());
}

ws_status ws_reader_list(ws_reader *reader, ws_gate gate)
{
    ws_tokens *tokens = &reader->tokens;
    WS_TRY(ws_tokens_end_line(tokens));
    WS_TRY(ws_reader_check_gate(reader, tokens->line, gate));
    if (reader->listed.count == WS_MAX_GATES)
        return ws_fail_at(WS_OVER_LIMIT, tokens->name, tokens->line,
                          "the file has more nodes than the limit of %d", WS_MAX_GATES);
    return ws_array_push(&reader->listed, (ws_listed_node){.gate = gate});
}

size_t ws_reader_unused(const ws_reader *reader)
{
    size_t unused = 0;
    for (size_t index = 0; index + 1 < reader->listed.count; index++)
        unused += !reader->listed.items[index].used;
    return unused;
}

ws_gate ws_reader_last(const ws_reader *reader)
{
    /* A cut inside the last number leaves a valid line that names another child. */
    const ws_tokens *tokens = &reader->tokens;
    if (tokens->unterminated && ws_reader_unused(reader) > 0)
        ws_warn_at(tokens->name, tokens->line,
                   "the last line has no newline and the root leaves nodes unused; "
                   "the file may be cut short");
    return reader->listed.items[reader->listed.count - 1].gate;
}
