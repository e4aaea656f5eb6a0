/* The tokens of preprocessed C++, as far as the translator needs to tell them apart. */
#ifndef WS_CUDA_C_LEXER_H
#define WS_CUDA_C_LEXER_H

#include "base/text.h"

typedef enum ws_cxx_token_kind {
    WS_CXX_END,
    WS_CXX_WORD,
    WS_CXX_LITERAL,
    WS_CXX_SYMBOL,   /* One character. */
    WS_CXX_DIRECTIVE /* A whole line: a line marker or a pragma. */
} ws_cxx_token_kind;

typedef struct ws_cxx_token {
    ws_cxx_token_kind kind;
    const char *start;
    const char *end; /* Where to read the next one. */
} ws_cxx_token;

/* The first token at or after `text`, which ends in NUL. */
ws_cxx_token ws_cxx_read(const char *text);

/* The token after this one, skipping directives. */
ws_cxx_token ws_cxx_next(ws_cxx_token token);

/* The bracket that closes this one, or the end. */
ws_cxx_token ws_cxx_closing(ws_cxx_token opening);

bool ws_cxx_is(ws_cxx_token token, const char *spelling);

/* Whether it is a symbol, and among these. */
bool ws_cxx_is_one_of(ws_cxx_token token, const char *symbols);

/* Reads a directive of the form `# 12 "file" 1 3`, and appends the file's name. */
typedef struct ws_line_marker {
    bool enters_file;
    bool in_system_header;
} ws_line_marker;
bool ws_cxx_read_marker(ws_cxx_token directive, ws_line_marker *marker, ws_text *file);

/* Appends `content` as a string literal. */
ws_status ws_cxx_quote(ws_text *text, const char *content);

#endif
