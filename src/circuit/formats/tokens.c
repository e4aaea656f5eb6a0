#include "circuit/formats/tokens.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/portable.h"

enum { READ_BYTES = 1 << 16, MAX_LINE_MIB = 256, QUOTED_BYTES = 40, WARNING_BYTES = 512 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

void ws_set_error_at(const char *name, uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ws_set_error_list(format, arguments);
    va_end(arguments);
    ws_set_error("%s:%" PRIu32 ": %s", name, WS_MAX(line, 1), ws_last_error());
}

void ws_warn_at(const char *name, uint32_t line, const char *format, ...)
{
    char text[WARNING_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ws_log(WS_LOG_WARNING, "%s:%" PRIu32 ": %s", name, line, text);
}

ws_status ws_tokens_open(ws_tokens *tokens, const ws_source *source)
{
    *tokens = (ws_tokens){.name = ws_source_name(source)};
    return ws_input_open(&tokens->input, source);
}

void ws_tokens_close(ws_tokens *tokens)
{
    ws_input_close(&tokens->input);
    ws_array_free(&tokens->window);
}

/* Makes CR and CRLF end one line each, in place: CR becomes LF, and an LF after it a blank. */
static void convert_returns(ws_tokens *tokens, char *text, size_t size)
{
    if (!tokens->after_return && !memchr(text, '\r', size))
        return;

    for (size_t i = 0; i < size; i++) {
        bool is_return = text[i] == '\r';
        if (is_return)
            text[i] = '\n';
        else if (text[i] == '\n' && tokens->after_return)
            text[i] = ' ';
        tokens->after_return = is_return;
    }
}

/* A run of zeros, as a crash leaves in a file, could otherwise hide inside a comment. */
static ws_status refuse_binary(ws_tokens *tokens, const char *text, size_t size)
{
    const char *zero = memchr(text, '\0', size);
    if (!zero)
        return WS_OK;

    for (; text < zero; text++)
        tokens->line += *text == '\n';
    return ws_fail(WS_BAD_INPUT, "a zero byte: this is not a text file, or it is damaged");
}

/* Appends to the window, and notes the last newline that came. */
static ws_status read_more(ws_tokens *tokens)
{
    if (tokens->window.count > (size_t)MAX_LINE_MIB << 20)
        return ws_fail(WS_OVER_LIMIT, "the line is longer than the limit of %d MiB", MAX_LINE_MIB);
    WS_TRY(ws_array_reserve(&tokens->window, READ_BYTES + WS_SCAN_BYTES));

    char *fresh = tokens->window.items + tokens->window.count;
    size_t size = 0;
    WS_TRY(ws_input_read(&tokens->input, fresh, READ_BYTES, &size));
    if (size == 0) {
        tokens->ended = true;
        fresh[size++] = '\n';
    } else {
        convert_returns(tokens, fresh, size);
        WS_TRY(refuse_binary(tokens, fresh, size));
    }

    memset(fresh + size, 0, WS_SCAN_BYTES);
    tokens->window.count += size;
    const char *newline = ws_find_last(fresh, '\n', size);
    tokens->lines_end = newline ? newline + 1 : NULL;
    return WS_OK;
}

/* Drops the lines that were read, and reads until the window starts with a whole one. */
static ws_status slide_window(ws_tokens *tokens)
{
    if (tokens->lines_end) {
        tokens->window.count -= (size_t)(tokens->lines_end - tokens->window.items);
        memmove(tokens->window.items, tokens->lines_end, tokens->window.count);
        tokens->lines_end = NULL;
    }
    while (!tokens->lines_end)
        WS_TRY(read_more(tokens));

    tokens->at = tokens->window.items;
    tokens->unterminated = tokens->ended && ws_tokens_more(tokens);
    return WS_OK;
}

static bool start_line(ws_tokens *tokens)
{
    const char *next = tokens->at;
    if (next && *next != '\n')
        next = memchr(next, '\n', (size_t)(tokens->lines_end - next));
    bool in_window = next && next + 1 < tokens->lines_end;
    if (tokens->status != WS_OK || (!in_window && tokens->ended))
        return false;

    ws_status status = WS_OK;
    if (++tokens->line == UINT32_MAX)
        status = ws_fail(WS_OVER_LIMIT, "the file has more lines than the limit");
    else if (in_window)
        tokens->at = next + 1;
    else
        status = slide_window(tokens);

    if (status != WS_OK) {
        tokens->at = NULL;
        tokens->status = ws_fail_at(status, tokens->name, tokens->line, "%s", ws_last_error());
        return false;
    }
    if (tokens->ended && !tokens->unterminated) {
        tokens->line--;
        return false;
    }
    return true;
}

bool ws_tokens_next_line(ws_tokens *tokens)
{
    while (start_line(tokens)) {
        /* Files that were joined have a mark in the middle. */
        size_t mark_size = sizeof byte_order_mark - 1;
        while (ws_tokens_peek(tokens) == byte_order_mark[0] &&
               strncmp(tokens->at, byte_order_mark, mark_size) == 0)
            tokens->at += mark_size;

        if (*tokens->at != '\n' && (*tokens->at != 'c' || tokens->keep_comments))
            return true;
    }
    return false;
}

bool ws_word_is(ws_word word, const char *text)
{
    if (word.size != strlen(text))
        return false;

    for (size_t i = 0; i < word.size; i++) {
        char c = word.text[i];
        if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != text[i])
            return false;
    }
    return true;
}

bool ws_tokens_accept(ws_tokens *tokens, const char *text)
{
    ws_word word = ws_tokens_word(tokens);
    if (ws_word_is(word, text))
        return true;
    tokens->at = word.text;
    return false;
}

ws_quoted ws_quote(ws_word word)
{
    if (word.size == 0)
        return (ws_quoted){"the end of the line"};

    ws_quoted quoted = {"\""};
    size_t used = 1;
    for (size_t i = 0; i < WS_MIN(word.size, QUOTED_BYTES); i++) {
        unsigned char c = (unsigned char)word.text[i];
        bool printable = c >= ' ' && c <= '~';
        used += (size_t)snprintf(quoted.text + used, sizeof quoted.text - used,
                                 printable ? "%c" : "\\x%02x", c);
    }
    snprintf(quoted.text + used, sizeof quoted.text - used, "%s\"",
             word.size > QUOTED_BYTES ? "..." : "");
    return quoted;
}

/* Takes the next word if it is an integer. A size past WS_MAX_INTEGER stays just past it. */
static inline bool scan_integer(ws_tokens *tokens, int64_t *value)
{
    char sign = ws_tokens_peek(tokens);
    const char *digits = tokens->at + (sign == '-' || sign == '+');
    const char *at = digits;
    uint64_t size = 0;
    for (; ws_is_digit(*at); at++)
        size = WS_MIN(10 * size + (uint64_t)(*at - '0'), (uint64_t)WS_MAX_INTEGER + 1);
    if (at == digits || (*at != '\n' && !ws_is_blank(*at)))
        return false;

    tokens->at = at;
    *value = sign == '-' ? -(int64_t)size : (int64_t)size;
    return true;
}

static ws_quoted quote_from(ws_tokens *tokens, const char *start)
{
    tokens->at = start;
    return ws_quote(ws_tokens_word(tokens));
}

static ws_status fail_expected(ws_tokens *tokens, const char *start, const char *what)
{
    return ws_tokens_fail(tokens, "expected %s, found %s%s", what, quote_from(tokens, start).text,
                          tokens->unterminated ? "; the file may be cut short" : "");
}

ws_status ws_tokens_any_integer(ws_tokens *tokens, const char *what, int64_t least, int64_t most,
                                int64_t *value)
{
    const char *start = tokens->at;
    if (!scan_integer(tokens, value) || *value < least)
        return fail_expected(tokens, start, what);
    if (*value > most)
        return ws_fail_at(WS_OVER_LIMIT, tokens->name, tokens->line,
                          "%s is over the limit of %" PRId64 " for %s",
                          quote_from(tokens, start).text, most, what);
    return WS_OK;
}

ws_status ws_tokens_any_literal(ws_tokens *tokens, bool or_zero, int32_t *literal)
{
    const char *start = tokens->at;
    int64_t value = 0;
    if (!scan_integer(tokens, &value) || (value == 0 && !or_zero))
        return fail_expected(tokens, start, or_zero ? "a literal or the closing 0" : "a literal");
    if (value < -WS_MAX_VARIABLES || value > WS_MAX_VARIABLES)
        return ws_fail_at(WS_OVER_LIMIT, tokens->name, tokens->line,
                          "literal %s is over the limit of %d variables",
                          quote_from(tokens, start).text, WS_MAX_VARIABLES);
    *literal = (int32_t)value;
    return WS_OK;
}

ws_status ws_tokens_end_line(ws_tokens *tokens)
{
    if (ws_tokens_more(tokens))
        return fail_expected(tokens, tokens->at, "the end of the line");
    return WS_OK;
}
