/* The .vtree file beside an SDD, which is the only record of its variable count. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/portable.h"
#include "circuit/formats/ids.h"
#include "circuit/formats/reader.h"

static const char *const compressed_endings[] = {"", ".gz", ".xz", ".zst", ".zstd"};

typedef struct vtree {
    ws_tokens tokens;
    ws_ids leaves; /* By variable. */
    int64_t largest;
} vtree;

static ws_status read_node(vtree *tree)
{
    ws_tokens *tokens = &tree->tokens;
    ws_word word = ws_tokens_word(tokens);
    char kind = ws_word_letter(word);
    if (kind != 'L' && kind != 'I')
        return ws_tokens_fail(tokens, "expected a vtree node (L or I), found %s",
                              ws_quote(word).text);

    int64_t number = 0;
    WS_TRY(ws_tokens_integer(tokens, "a node id", 0, WS_MAX_INTEGER, &number));
    if (kind == 'I') {
        WS_TRY(ws_tokens_integer(tokens, "the left child's id", 0, WS_MAX_INTEGER, &number));
        WS_TRY(ws_tokens_integer(tokens, "the right child's id", 0, WS_MAX_INTEGER, &number));
        return ws_tokens_end_line(tokens);
    }

    WS_TRY(ws_tokens_integer(tokens, "a variable", 1, WS_MAX_VARIABLES, &number));
    if (ws_ids_get(&tree->leaves, number) != WS_NO_INDEX)
        return ws_tokens_fail(tokens, "variable %" PRId64 " has a leaf already, on line %" PRIu32,
                              number, ws_ids_get(&tree->leaves, number));
    tree->largest = WS_MAX(tree->largest, number);
    WS_TRY(ws_ids_add(&tree->leaves, number, tokens->line));
    return ws_tokens_end_line(tokens);
}

static ws_status read_tree(vtree *tree)
{
    ws_tokens *tokens = &tree->tokens;
    bool has_header = ws_tokens_next_line(tokens) && ws_tokens_accept(tokens, "vtree");
    WS_TRY(tokens->status);
    if (!has_header)
        return ws_tokens_fail(tokens, "expected the header \"vtree NODES\"");

    int64_t claimed = 0;
    int64_t found = 0;
    WS_TRY(ws_tokens_integer(tokens, "a node count", 1, 2 * WS_MAX_VARIABLES, &claimed));
    WS_TRY(ws_tokens_end_line(tokens));
    for (; ws_tokens_next_line(tokens); found++)
        WS_TRY(read_node(tree));
    WS_TRY(tokens->status);

    if (found < claimed)
        return ws_tokens_fail(tokens,
                              "the file is cut short: it ends after %" PRId64 " of the %" PRId64
                              " nodes in its header",
                              found, claimed);
    if ((size_t)tree->largest != tree->leaves.count)
        ws_warn_at(tokens->name, tokens->line,
                   "only %zu of the variables 1 to %" PRId64
                   " have a leaf; the others count as free",
                   tree->leaves.count, tree->largest);
    return WS_OK;
}

/* The length of "folder/name" in "folder/name.sdd.xz". */
static size_t stem_length(const char *path)
{
    size_t length = strlen(path);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');

    for (size_t i = 0; dot && i < WS_COUNT_OF(compressed_endings); i++) {
        if (strcmp(dot, compressed_endings[i]) == 0) {
            length = (size_t)(dot - path);
            dot = ws_find_last(name, '.', (size_t)(dot - name));
            break;
        }
    }
    return dot ? (size_t)(dot - path) : length;
}

static ws_status read_file(ws_reader *reader, const char *path)
{
    vtree tree = {0};
    ws_status status = ws_tokens_open(&tree.tokens, &(ws_source){.path = path});
    if (status == WS_OK)
        status = read_tree(&tree);
    if (status == WS_OK)
        ws_reader_declare_variables(reader, (uint32_t)tree.largest, "the .vtree file");

    ws_tokens_close(&tree.tokens);
    ws_ids_free(&tree.leaves);
    return status;
}

ws_status ws_find_vtree_beside(const char *circuit_path, ws_text *path)
{
    for (size_t i = 0; i < WS_COUNT_OF(compressed_endings); i++) {
        ws_text_append(path, circuit_path, stem_length(circuit_path));
        WS_TRY(ws_text_print(path, ".vtree%s", compressed_endings[i]));
        if (access(path->items, F_OK) == 0)
            break;

        /* To go on without it would give another count of variables. */
        if (!ws_file_is_absent(errno))
            return ws_fail_errno(errno, "cannot look for %s", path->items);
        path->count = 0;
    }
    return WS_OK;
}

ws_status ws_read_vtree_beside(ws_reader *reader)
{
    ws_text path = {0};
    ws_status status = ws_find_vtree_beside(reader->path, &path);
    if (status == WS_OK && path.count > 0)
        status = read_file(reader, path.items);
    ws_text_free(&path);
    return status;
}
