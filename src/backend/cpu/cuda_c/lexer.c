#include "backend/cpu/cuda_c/lexer.h"

#include <string.h>

#include "base/literal.h"

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

ws_cxx_token ws_cxx_read(const char *text)
{
    const char *start = text + strspn(text, " \t\r\n\v\f");
    if (!*start)
        return (ws_cxx_token){WS_CXX_END, start, start};
    if (*start == '#')
        return (ws_cxx_token){WS_CXX_DIRECTIVE, start, start + strcspn(start, "\n")};

    const char *end = ws_skip_literal(start);
    if (end != start)
        return (ws_cxx_token){WS_CXX_LITERAL, start, end};
    if (!ws_continues_word(*start))
        return (ws_cxx_token){WS_CXX_SYMBOL, start, start + 1};

    ws_cxx_token word = {WS_CXX_WORD, start, start};
    while (ws_continues_word(*word.end))
        word.end++;
    return word;
}

ws_cxx_token ws_cxx_next(ws_cxx_token token)
{
    do
        token = ws_cxx_read(token.end);
    while (token.kind == WS_CXX_DIRECTIVE);
    return token;
}

ws_cxx_token ws_cxx_closing(ws_cxx_token opening)
{
    ws_cxx_token token = opening;
    for (size_t depth = 1; depth && token.kind != WS_CXX_END;) {
        token = ws_cxx_next(token);
        depth += ws_cxx_is_one_of(token, "([{");
        depth -= ws_cxx_is_one_of(token, ")]}");
    }
    return token;
}

bool ws_cxx_is(ws_cxx_token token, const char *spelling)
{
    size_t length = (size_t)(token.end - token.start);
    return strncmp(token.start, spelling, length) == 0 && spelling[length] == '\0';
}

bool ws_cxx_is_one_of(ws_cxx_token token, const char *symbols)
{
    return token.kind == WS_CXX_SYMBOL && strchr(symbols, *token.start);
}

static void unquote(ws_cxx_token literal, ws_text *content)
{
    ws_text_append(content, "", 0);
    for (const char *at = literal.start + 1; at < literal.end - 1;) {
        char letter = *at++;
        if (letter == '\\' && is_digit(*at)) {
            unsigned code = 0;
            for (int digits = 0; digits < 3 && is_digit(*at); digits++)
                code = code * 8 + (unsigned)(*at++ - '0');
            letter = (char)code;
        } else if (letter == '\\') {
            letter = *at++;
            if (letter == 'n' || letter == 't')
                letter = letter == 'n' ? '\n' : '\t';
        }
        ws_text_append(content, &letter, 1);
    }
}

bool ws_cxx_read_marker(ws_cxx_token directive, ws_line_marker *marker, ws_text *file)
{
    ws_cxx_token line = ws_cxx_read(directive.start + 1);
    ws_cxx_token name = ws_cxx_read(line.end);
    if (!is_digit(*line.start) || *name.start != '"' || name.end > directive.end)
        return false;

    size_t flag_bytes = (size_t)(directive.end - name.end);
    marker->enters_file = memchr(name.end, '1', flag_bytes);
    marker->in_system_header = memchr(name.end, '3', flag_bytes);
    unquote(name, file);
    return true;
}

ws_status ws_cxx_quote(ws_text *text, const char *content)
{
    ws_text_append(text, "\"", 1);
    for (const char *at = content; *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("\"\\?", *at))
            ws_text_print(text, "\\%03o", (unsigned char)*at);
        else
            ws_text_append(text, at, 1);
    }
    return ws_text_append(text, "\"", 1);
}
