/* The tokenizer for every text format: lines of words, read through a small window.
 *
 *     while (ws_tokens_next_line(tokens)) { ... }
 *     WS_TRY(tokens->status);
 *
 * The current line is always whole in the window and ends in '\n', so scanning needs no bounds.
 * Nothing here depends on the locale. */
#ifndef WS_FORMATS_TOKENS_H
#define WS_FORMATS_TOKENS_H

#include <warmstart/circuit.h>

#include "base/array.h"
#include "base/portable.h"
#include "circuit/formats/input.h"

/* The largest integer that is read: 18 digits. */
#define WS_MAX_INTEGER INT64_C(999999999999999999)

/* This many bytes can be read from any place in a line. */
enum { WS_SCAN_BYTES = 8 };

typedef struct ws_tokens {
    const char *at;
    const char *lines_end; /* Just past the window's last newline. */
    uint32_t line;         /* From 1. At the end of the input, the last line. */
    bool keep_comments;    /* Lines that start with 'c' are not skipped. */
    bool unterminated;     /* The input's last line has no newline; known once that is current. */
    ws_status status;      /* Why ws_tokens_next_line gave false: WS_OK at the end. */
    const char *name;

    ws_byte_input input;
    WS_ARRAY(char) window;
    bool after_return; /* The last byte read was a carriage return. */
    bool ended;
} ws_tokens;

/* Valid until the next line. Empty at the end of a line. */
typedef struct ws_word {
    const char *text;
    size_t size;
} ws_word;

/* A word, quoted and made safe to print; or "the end of the line". */
typedef struct ws_quoted {
    char text[192];
} ws_quoted;

/* Close the tokenizer even if this fails. It borrows from `source`. */
ws_status ws_tokens_open(ws_tokens *tokens, const ws_source *source);
void ws_tokens_close(ws_tokens *tokens);

/* Moves to the first word of the next line that has one. */
bool ws_tokens_next_line(ws_tokens *tokens);

static inline bool ws_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static inline bool ws_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The first character of the next word, or '\n'. */
static inline char ws_tokens_peek(ws_tokens *tokens)
{
    while (ws_is_blank(*tokens->at))
        tokens->at++;
    return *tokens->at;
}

static inline bool ws_tokens_more(ws_tokens *tokens)
{
    return ws_tokens_peek(tokens) != '\n';
}

static inline ws_word ws_tokens_word(ws_tokens *tokens)
{
    ws_tokens_peek(tokens);
    const char *start = tokens->at;
    while (*tokens->at != '\n' && !ws_is_blank(*tokens->at))
        tokens->at++;
    return (ws_word){start, (size_t)(tokens->at - start)};
}

/* The word's only character, or 0 if it has not exactly one. */
static inline char ws_word_letter(ws_word word)
{
    if (word.size != 1)
        return '\0';
    return word.text[0];
}

/* Compares with lower-case `text`, ignoring the word's case. */
bool ws_word_is(ws_word word, const char *text);

/* Takes the next word only if it is this one. */
bool ws_tokens_accept(ws_tokens *tokens, const char *text);

ws_quoted ws_quote(ws_word word);

/* Reads the usual number, of 1 to 7 digits before a space or a newline, with no branch on its
 * length. Gives its end, or NULL if the text is anything else. */
static inline const char *ws_scan_short_number(const char *text, uint32_t *value)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint32_t halves[2];
    memcpy(halves, text, sizeof halves);
    uint64_t digits = (ws_little_endian(halves[0]) | (uint64_t)ws_little_endian(halves[1]) << 32) ^
                      each_byte * '0';

    /* A byte's top bit is set if it is over 9. A carry spoils only the bytes after such a one. */
    uint64_t others = (digits | (digits + each_byte * (0x80 - 10))) & each_byte * 0x80;
    unsigned length = others ? (unsigned)__builtin_ctzll(others) / 8 : 0;
    if (length == 0 || ((text[length] != ' ') & (text[length] != '\n')))
        return NULL;

    /* With zeros in front, neighbours join into pairs, fours and the whole. */
    digits <<= 64 - 8 * length;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (uint32_t)(digits * 10000 + (digits >> 32));
    return text + length;
}

/* The two below, for any text and with their messages. */
ws_status ws_tokens_any_integer(ws_tokens *tokens, const char *what, int64_t least, int64_t most,
                                int64_t *value);
ws_status ws_tokens_any_literal(ws_tokens *tokens, bool or_zero, int32_t *literal);

/* Takes an integer from `least` to `most`. `what` names it in messages, such as "a node id". A
 * larger one is WS_OVER_LIMIT. */
static inline ws_status ws_tokens_integer(ws_tokens *tokens, const char *what, int64_t least,
                                          int64_t most, int64_t *value)
{
    uint32_t size = 0;
    const char *end = ws_scan_short_number(tokens->at + (*tokens->at == ' '), &size);
    if (!end || size < least || size > most)
        return ws_tokens_any_integer(tokens, what, least, most, value);

    tokens->at = end;
    *value = size;
    return WS_OK;
}

/* Takes a literal within the library's limit, or 0 if `or_zero`. */
static inline ws_status ws_tokens_literal(ws_tokens *tokens, bool or_zero, int32_t *literal)
{
    const char *start = tokens->at + (*tokens->at == ' ');
    bool negative = *start == '-';
    uint32_t size = 0;
    const char *end = ws_scan_short_number(start + negative, &size);
    if (!end || size < !or_zero || size > WS_MAX_VARIABLES)
        return ws_tokens_any_literal(tokens, or_zero, literal);

    tokens->at = end;
    *literal = (int32_t)size * (1 - 2 * negative);
    return WS_OK;
}

/* Fails if the line has another word. */
ws_status ws_tokens_end_line(ws_tokens *tokens);

/* Messages that start with "NAME:LINE: ". */
void ws_set_error_at(const char *name, uint32_t line, const char *format, ...) WS_PRINTF(3, 4);
void ws_warn_at(const char *name, uint32_t line, const char *format, ...) WS_PRINTF(3, 4);

#define ws_fail_at(status, name, line, ...) (ws_set_error_at(name, line, __VA_ARGS__), (status))
#define ws_tokens_fail(tokens, ...)                                                                \
    ws_fail_at(WS_BAD_INPUT, (tokens)->name, (tokens)->line, __VA_ARGS__)

#endif
