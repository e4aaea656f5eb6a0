/* The four dialects of weights, alone or inside a CNF. docs/file-formats.md gives their rules. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <warmstart/circuit.h>

#include "circuit/formats/decimal.h"
#include "circuit/formats/ids.h"
#include "circuit/formats/weights.h"

static const char *const dialect_lines[] = {
    [WS_DIALECT_COMPETITION] = "\"c p weight\"",
    [WS_DIALECT_CACHET] = "Cachet \"w\"",
    [WS_DIALECT_MINIC2D] = "miniC2D \"c weights\"",
    [WS_DIALECT_D4] = "d4 \"LITERAL WEIGHT\"",
};

typedef struct weights_reader {
    ws_tokens *tokens;
    ws_weights *weights;
    ws_ids entries; /* From a variable to its place in the list. */
    ws_ids shown;
    uint32_t dialect_line;
    bool closed_with_zero; /* The latest weight line was. */
    int64_t header_clauses;
    int64_t clauses;
} weights_reader;

static ws_status use_dialect(weights_reader *reader, ws_dialect dialect)
{
    ws_weights *weights = reader->weights;
    if (weights->dialect == WS_DIALECT_NONE) {
        weights->dialect = dialect;
        reader->dialect_line = reader->tokens->line;
    }
    if (weights->dialect != dialect)
        return ws_tokens_fail(reader->tokens,
                              "a %s line, but line %" PRIu32 " is a %s line; their rules differ, "
                              "so keep one kind",
                              dialect_lines[dialect], reader->dialect_line,
                              dialect_lines[weights->dialect]);
    return WS_OK;
}

/* `minus_one` lets -1 through, for Cachet. */
static ws_status read_weight(ws_tokens *tokens, bool minus_one, ws_written_weight *weight)
{
    ws_word word = ws_tokens_word(tokens);
    ws_status status = ws_parse_weight(word, weight);
    if (status != WS_OK)
        return ws_fail_at(status, tokens->name, tokens->line, "%s", ws_last_error());

    bool is_one = weight->log_complement == -INFINITY;
    if (weight->negative && !(minus_one && is_one))
        return ws_tokens_fail(tokens, "the weight %s is negative, which is not supported",
                              ws_quote(word).text);
    return WS_OK;
}

/* Until its own line comes, the opposite literal gets `opposite_log`. */
static ws_status set_weight(weights_reader *reader, int32_t literal, double log,
                            double opposite_log)
{
    ws_weights *weights = reader->weights;
    uint32_t variable = (uint32_t)abs(literal);
    uint32_t index = ws_ids_get(&reader->entries, variable);
    if (index == WS_NO_INDEX) {
        index = (uint32_t)weights->listed.count;
        WS_TRY(ws_array_push(&weights->listed, (ws_weighted_variable){.variable = variable}));
        WS_TRY(ws_ids_add(&reader->entries, variable, index));
        weights->largest = WS_MAX(weights->largest, variable);
    }

    ws_weighted_variable *entry = &weights->listed.items[index];
    int side = literal < 0;
    if (entry->lines[side] && entry->logs[side] != log)
        return ws_tokens_fail(reader->tokens,
                              "literal %" PRId32 " has another weight on line %" PRIu32, literal,
                              entry->lines[side]);
    entry->lines[side] = reader->tokens->line;
    entry->logs[side] = log;
    if (!entry->lines[!side])
        entry->logs[!side] = opposite_log;
    return WS_OK;
}

/* Takes the optional 0 that closes a weight line. */
static ws_status close_line(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    bool closed = ws_tokens_accept(tokens, "0");
    if (ws_tokens_more(tokens))
        return ws_tokens_fail(tokens,
                              "%s follows the weight; a weight is one real number, and complex "
                              "weights are not supported",
                              ws_quote(ws_tokens_word(tokens)).text);

    if (tokens->unterminated && !closed && reader->closed_with_zero)
        ws_warn_at(tokens->name, tokens->line,
                   "the last line lacks its closing 0 and its newline; the file may be cut short");
    reader->closed_with_zero = closed;
    return WS_OK;
}

static ws_status read_competition_line(weights_reader *reader)
{
    int32_t literal = 0;
    ws_written_weight weight;
    WS_TRY(use_dialect(reader, WS_DIALECT_COMPETITION));
    WS_TRY(ws_tokens_literal(reader->tokens, false, &literal));
    WS_TRY(read_weight(reader->tokens, false, &weight));
    WS_TRY(close_line(reader));
    return set_weight(reader, literal, weight.log, weight.log_complement);
}

static ws_status read_cachet_line(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    int32_t variable = 0;
    ws_written_weight weight;
    WS_TRY(use_dialect(reader, WS_DIALECT_CACHET));
    WS_TRY(ws_tokens_literal(tokens, false, &variable));
    if (variable < 0)
        return ws_tokens_fail(tokens,
                              "a Cachet line weighs a variable, not the literal %" PRId32
                              "; to weigh literals, write \"c p weight LITERAL WEIGHT 0\"",
                              variable);

    WS_TRY(read_weight(tokens, true, &weight));
    if (isnan(weight.log_complement))
        return ws_tokens_fail(tokens,
                              "variable %" PRId32 " weighs over 1, but a Cachet weight is a "
                              "probability, or -1 for 1 both ways",
                              variable);
    WS_TRY(close_line(reader));
    WS_TRY(set_weight(reader, variable, weight.log, 0));
    return set_weight(reader, -variable, weight.negative ? 0 : weight.log_complement, 0);
}

static ws_status read_minic2d_line(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    WS_TRY(use_dialect(reader, WS_DIALECT_MINIC2D));
    if (reader->dialect_line != tokens->line)
        return ws_tokens_fail(tokens, "a second \"c weights\" line; the first is line %" PRIu32,
                              reader->dialect_line);

    int32_t count = 0;
    for (; ws_tokens_more(tokens); count++) {
        int32_t variable = count / 2 + 1;
        if (variable > WS_MAX_VARIABLES)
            return ws_fail_at(WS_OVER_LIMIT, tokens->name, tokens->line,
                              "the line weighs more variables than the limit of %d",
                              WS_MAX_VARIABLES);
        ws_written_weight weight;
        WS_TRY(read_weight(tokens, false, &weight));
        WS_TRY(set_weight(reader, count % 2 ? -variable : variable, weight.log, 0));
    }

    if (count % 2)
        return ws_tokens_fail(tokens, "%" PRId32 " weights, but each variable needs two", count);
    return WS_OK;
}

static ws_status read_d4_line(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    int32_t literal = 0;
    ws_written_weight weight;
    WS_TRY(ws_tokens_literal(tokens, false, &literal));
    WS_TRY(read_weight(tokens, false, &weight));
    if (ws_tokens_more(tokens))
        return ws_tokens_fail(tokens,
                              "%s follows \"LITERAL WEIGHT\"; if this is a clause, the file needs "
                              "a \"p cnf\" header above it",
                              ws_quote(ws_tokens_word(tokens)).text);
    WS_TRY(use_dialect(reader, WS_DIALECT_D4));
    return set_weight(reader, literal, weight.log, 0);
}

static ws_status read_show_line(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    if (!reader->weights->show_line)
        reader->weights->show_line = tokens->line;

    while (ws_tokens_more(tokens)) {
        int64_t variable = 0;
        WS_TRY(ws_tokens_integer(tokens, "a variable", 0, WS_MAX_VARIABLES, &variable));
        if (ws_ids_get(&reader->shown, variable) == WS_NO_INDEX)
            WS_TRY(ws_ids_add(&reader->shown, variable, tokens->line));
    }
    return WS_OK;
}

static bool starts_number(char c)
{
    return ws_is_digit(c) || c == '-' || c == '+' || c == '.';
}

/* Whether the line's letters start as a weight line's do, whatever stands between them. */
static bool resembles_weight_line(const char *at)
{
    for (const char *wanted = "cpweight"; *wanted; at++) {
        if (*at == *wanted)
            wanted++;
        else if (*at == '\n' || (*at >= 'a' && *at <= 'z'))
            return false;
    }
    return true;
}

/* A weight line that is mistyped, or has no-break spaces, must not pass for a comment. */
static ws_status check_comment(ws_tokens *tokens, const char *line)
{
    if (!resembles_weight_line(line))
        return WS_OK;

    while (ws_tokens_more(tokens))
        ws_tokens_word(tokens);
    return ws_tokens_fail(tokens, "cannot read %s as \"c p weight LITERAL WEIGHT 0\"",
                          ws_quote((ws_word){line, (size_t)(tokens->at - line)}).text);
}

/* Most comments are prose, and prose may start with "weights" too. */
static ws_status read_comment(weights_reader *reader, const char *line)
{
    ws_tokens *tokens = reader->tokens;
    bool directive = ws_tokens_accept(tokens, "p");
    ws_word word = ws_tokens_word(tokens);
    if (directive && ws_word_is(word, "weight"))
        return read_competition_line(reader);
    if (directive && ws_word_is(word, "show"))
        return read_show_line(reader);

    WS_TRY(check_comment(tokens, line));
    if (!starts_number(ws_tokens_peek(tokens)))
        return WS_OK;
    if (!directive && ws_word_is(word, "weights"))
        return read_minic2d_line(reader);

    if (directive || ws_word_is(word, "weight") || ws_word_is(word, "ind"))
        ws_warn_at(tokens->name, tokens->line, "this %s line is taken as a comment",
                   ws_quote(word).text);
    return WS_OK;
}

static ws_status read_header(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    ws_weights *weights = reader->weights;
    if (weights->header_line)
        return ws_tokens_fail(tokens, "a second header; the first is line %" PRIu32,
                              weights->header_line);
    if (!ws_tokens_accept(tokens, "cnf"))
        return ws_tokens_fail(tokens, "expected \"cnf\" after \"p\", found %s",
                              ws_quote(ws_tokens_word(tokens)).text);

    int64_t variables = 0;
    WS_TRY(ws_tokens_integer(tokens, "a variable count", 0, WS_MAX_VARIABLES, &variables));
    WS_TRY(ws_tokens_integer(tokens, "a clause count", 0, WS_MAX_INTEGER, &reader->header_clauses));
    weights->header_line = tokens->line;
    weights->header_variables = (uint32_t)variables;
    return ws_tokens_end_line(tokens);
}

/* Clauses are not used, but a weight must not pass for one. */
static ws_status read_clauses(weights_reader *reader)
{
    while (ws_tokens_more(reader->tokens)) {
        int32_t literal = 0;
        ws_status status = ws_tokens_literal(reader->tokens, true, &literal);
        if (status != WS_OK)
            return ws_fail(status, "%s; below \"p cnf\", a line of numbers is a clause",
                           ws_last_error());
        reader->clauses += literal == 0;
    }
    return WS_OK;
}

static ws_status read_line(weights_reader *reader)
{
    ws_tokens *tokens = reader->tokens;
    if (starts_number(ws_tokens_peek(tokens)))
        return reader->weights->header_line ? read_clauses(reader) : read_d4_line(reader);

    ws_word word = ws_tokens_word(tokens);
    if (ws_word_is(word, "c"))
        return read_comment(reader, word.text);
    if (ws_word_is(word, "w"))
        return read_cachet_line(reader);
    if (ws_word_is(word, "p"))
        return read_header(reader);
    if (word.text[0] == 'c')
        return check_comment(tokens, word.text);

    /* SATLIB's files end with a line of "%". */
    if (ws_word_is(word, "%") && !ws_tokens_more(tokens))
        return WS_OK;
    if (ws_word_is(word, "nnf") || ws_word_is(word, "sdd") || ws_word_is(word, "o"))
        return ws_tokens_fail(tokens, "this is a circuit, not a weights file");
    return ws_tokens_fail(tokens, "expected a weight line, a clause or a comment, found %s",
                          ws_quote(word).text);
}

static ws_status check_lone_literals(const ws_weights *weights)
{
    for (size_t i = 0; i < weights->listed.count; i++) {
        const ws_weighted_variable *entry = &weights->listed.items[i];
        if (entry->lines[0] && entry->lines[1])
            continue;

        int side = entry->lines[0] == 0;
        int32_t literal = side ? -(int32_t)entry->variable : (int32_t)entry->variable;
        if (isnan(entry->logs[!side]))
            return ws_fail_at(WS_BAD_INPUT, weights->name, entry->lines[side],
                              "literal %" PRId32 " weighs over 1, so its opposite cannot weigh "
                              "1 - W and needs a line too",
                              literal);
        if (weights->dialect == WS_DIALECT_D4) {
            ws_warn_at(weights->name, entry->lines[side],
                       "literal %" PRId32 " is listed without its opposite; in d4's dialect, every "
                       "unlisted literal weighs 1",
                       literal);
            break;
        }
    }
    return WS_OK;
}

static ws_status check_header(const weights_reader *reader)
{
    const ws_weights *weights = reader->weights;
    if (weights->dialect == WS_DIALECT_MINIC2D && weights->largest < weights->header_variables)
        return ws_fail_at(WS_BAD_INPUT, weights->name, reader->dialect_line,
                          "%" PRIu32 " weights, but the header's %" PRIu32
                          " variables need two each",
                          2 * weights->largest, weights->header_variables);

    if (reader->clauses > 0 && reader->clauses < reader->header_clauses)
        ws_warn_at(weights->name, reader->tokens->line,
                   "the file ends after %" PRId64 " of the %" PRId64
                   " clauses in its header; it may be cut short",
                   reader->clauses, reader->header_clauses);
    return ws_weights_check(weights, weights->header_variables, "the header");
}

static ws_status read_file(weights_reader *reader)
{
    ws_weights *weights = reader->weights;
    while (ws_tokens_next_line(reader->tokens))
        WS_TRY(read_line(reader));
    WS_TRY(reader->tokens->status);

    weights->last_line = reader->tokens->line;
    weights->first_hidden = 1;
    while (ws_ids_get(&reader->shown, weights->first_hidden) != WS_NO_INDEX)
        weights->first_hidden++;
    if (weights->header_line)
        WS_TRY(check_header(reader));
    return check_lone_literals(weights);
}

ws_status ws_read_weights(ws_tokens *tokens, ws_weights *weights)
{
    weights_reader reader = {.tokens = tokens, .weights = weights};
    tokens->keep_comments = true;
    ws_status status = read_file(&reader);
    ws_ids_free(&reader.entries);
    ws_ids_free(&reader.shown);
    return status;
}
