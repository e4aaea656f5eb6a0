/* What the readers of circuit files share. Each starts on the first line that is not a comment,
 * translates the file into the builder as it stands, and gives the root. */
#ifndef WS_FORMATS_READER_H
#define WS_FORMATS_READER_H

#include "base/text.h"
#include "circuit/builder.h"
#include "circuit/formats/tokens.h"

/* A node of a format that lists children before their parents. */
typedef struct ws_listed_node {
    ws_gate gate;
    bool used;
} ws_listed_node;

typedef struct ws_reader {
    ws_tokens tokens;
    ws_builder *builder;
    const char *path; /* NULL if the input has no files beside it. */

    uint32_t variables;
    const char *variables_origin; /* Who states the count, such as "the header"; or NULL. */

    ws_u32_array children; /* Scratch space for one gate. */
    WS_ARRAY(ws_listed_node) listed;
} ws_reader;

ws_status ws_read_c2d(ws_reader *reader, ws_gate *root);
ws_status ws_read_d4(ws_reader *reader, ws_gate *root);
ws_status ws_read_sdd(ws_reader *reader, ws_gate *root);

/* Gives the empty `path` that of the .vtree file beside a circuit's, if there is one. */
ws_status ws_find_vtree_beside(const char *circuit_path, ws_text *path);

/* Declares the variables of the .vtree file beside the reader's, if there is one. */
ws_status ws_read_vtree_beside(ws_reader *reader);

/* Does nothing if the caller's options gave a count. */
void ws_reader_declare_variables(ws_reader *reader, uint32_t variables, const char *origin);

/* Takes a literal of a declared variable, or 0 if `or_zero`. */
ws_status ws_reader_literal(ws_reader *reader, bool or_zero, int32_t *literal);

/* The builder's failure, placed at `line`, if `gate` is WS_NO_GATE. */
ws_status ws_reader_check_gate(ws_reader *reader, uint32_t line, ws_gate gate);

/* Ends the line, and lists its gate as the next node. */
ws_status ws_reader_list(ws_reader *reader, ws_gate gate);

/* The gate of a listed node, which now has a parent. */
static inline ws_gate ws_reader_use(ws_reader *reader, size_t index)
{
    reader->listed.items[index].used = true;
    return reader->listed.items[index].gate;
}

/* How many listed nodes, the last apart, have no parent. */
size_t ws_reader_unused(const ws_reader *reader);

/* The last listed node, of at least one. Warns if its line seems to be cut. */
ws_gate ws_reader_last(const ws_reader *reader);

#endif
