/* Loading a circuit: telling the format from the first line, and running its reader. */
#include <string.h>

#include "base/sized.h"
#include "circuit/formats/reader.h"
#include "circuit/formats/saved.h"

/* Few files are denser than this. Past the last, arrays are so large that they grow in place. */
enum { BYTES_PER_GATE = 12, BYTES_PER_EDGE = 4, MOST_EXPECTED_BYTES = 32 << 20 };

/* Whether a header ends the line, as when a shell command was pasted in front of it. */
static bool line_hides_header(ws_tokens *tokens)
{
    while (ws_tokens_more(tokens)) {
        ws_word word = ws_tokens_word(tokens);
        const char *ending = word.size >= 3 ? word.text + word.size - 3 : NULL;
        if (ending && (memcmp(ending, "nnf", 3) == 0 || memcmp(ending, "sdd", 3) == 0) &&
            ws_is_digit(ws_tokens_peek(tokens)))
            return true;
    }
    return false;
}

static ws_status explain_first_line(ws_tokens *tokens)
{
    ws_word word = ws_tokens_word(tokens);
    if (ws_word_is(word, "p"))
        return ws_tokens_fail(tokens,
                              "this is a CNF, not a circuit; compile it first, for example with "
                              "`d4 -dDNNF FILE.cnf -out=FILE.nnf` or `c2d -in FILE.cnf`");
    if (ws_word_is(word, "vtree"))
        return ws_tokens_fail(tokens,
                              "this is a vtree, not a circuit; give the .sdd file beside it");
    if (ws_word_is(word, "psdd"))
        return ws_tokens_fail(tokens, "this is a PSDD, which is not read; give its .sdd file");

    tokens->at = word.text;
    if (line_hides_header(tokens))
        return ws_tokens_fail(tokens,
                              "text stands before the header on this line, from %s on; remove it",
                              ws_quote(word).text);
    return ws_tokens_fail(tokens,
                          "not a circuit: expected \"nnf\" (c2d), \"sdd\", or a d4 node such as "
                          "\"o 1 0\", found %s",
                          ws_quote(word).text);
}

/* Arcs may come before their nodes. They start with two ids, which tells them from weights. */
static bool starts_d4(ws_tokens *tokens, ws_word first)
{
    char letter = ws_word_letter(first);
    if (letter == 'o' || letter == 'a' || letter == 't' || letter == 'f')
        return true;
    return ws_is_digit(first.text[0]) && ws_is_digit(*ws_tokens_word(tokens).text) &&
           ws_tokens_more(tokens);
}

static ws_status read_any_format(ws_reader *reader, ws_gate *root)
{
    ws_tokens *tokens = &reader->tokens;
    if (!ws_tokens_next_line(tokens)) {
        WS_TRY(tokens->status);
        return ws_tokens_fail(tokens, "no circuit: the file %s",
                              tokens->line == 0 ? "is empty" : "has only comments and blank lines");
    }

    ws_word first = ws_tokens_word(tokens);
    bool is_d4 = starts_d4(tokens, first);
    tokens->at = first.text;
    if (ws_word_is(first, "nnf"))
        return ws_read_c2d(reader, root);
    if (ws_word_is(first, "sdd"))
        return ws_read_sdd(reader, root);
    return is_d4 ? ws_read_d4(reader, root) : explain_first_line(tokens);
}

static ws_status read_circuit(ws_reader *reader, const ws_circuit_options *options,
                              ws_circuit **circuit)
{
    int first_byte = 0;
    ws_status status = ws_input_peek(&reader->tokens.input, &first_byte);
    if (status != WS_OK)
        return ws_fail_at(status, options->name, 1, "%s", ws_last_error());
    if (first_byte == WS_SAVED_FIRST_BYTE)
        return ws_read_saved(&reader->tokens.input, reader->builder, options, circuit);

    size_t bytes = (size_t)WS_MIN(reader->tokens.input.source_size, MOST_EXPECTED_BYTES);
    status = ws_builder_reserve(reader->builder, bytes / BYTES_PER_GATE, bytes / BYTES_PER_EDGE);
    if (status != WS_OK)
        return ws_fail_at(status, options->name, 1, "%s", ws_last_error());

    ws_gate root = WS_NO_GATE;
    WS_TRY(read_any_format(reader, &root));
    ws_array_free(&reader->listed);
    return ws_builder_finish(reader->builder, &root, 1, options, circuit);
}

static ws_status load(ws_source source, const ws_circuit_options *options, ws_circuit **circuit)
{
    ws_circuit_options settings;
    WS_TRY(ws_sized_read(&settings, options));
    source.name = settings.name;
    settings.struct_size = sizeof settings;
    settings.name = ws_source_name(&source);

    ws_reader reader = {
        .path = source.path && strcmp(source.path, "-") != 0 ? source.path : NULL,
        .variables = settings.variables,
        .variables_origin = settings.variables > 0 ? "the options" : NULL,
    };
    ws_status status = ws_tokens_open(&reader.tokens, &source);
    if (status == WS_OK)
        status = ws_builder_create(&reader.builder);
    if (status == WS_OK)
        status = read_circuit(&reader, &settings, circuit);

    ws_tokens_close(&reader.tokens);
    ws_array_free(&reader.children);
    ws_array_free(&reader.listed);
    ws_builder_release(reader.builder);
    return status;
}

ws_status ws_circuit_load(const char *path, const ws_circuit_options *options, ws_circuit **circuit)
{
    WS_REQUIRE(circuit);
    *circuit = NULL;
    WS_REQUIRE(path);
    return load((ws_source){.path = path}, options, circuit);
}

ws_status ws_circuit_parse(const void *data, size_t size, const ws_circuit_options *options,
                           ws_circuit **circuit)
{
    WS_REQUIRE(circuit);
    *circuit = NULL;
    if (size > 0)
        WS_REQUIRE(data);
    return load((ws_source){.data = data, .size = size}, options, circuit);
}
