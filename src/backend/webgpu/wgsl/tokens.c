/* From text to tokens, with each bracket tied to the one that closes it. */
#include <ctype.h>

#include "backend/webgpu/wgsl/module.h"

/* The bytes of the UTF-8 sequence here, or 0 if there is none. The text ends with a NUL. */
static size_t character_size(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return 1;

    size_t size = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    uint32_t code = *at & (0xffU >> size);
    for (size_t index = 1; index < size; index++) {
        if ((at[index] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[index] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return *at >= 0xc0 && code >= least[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

ws_status wgsl_check_encoding(const char *name, const char *text, size_t size)
{
    int line = 1;
    for (size_t at = 0, step; at < size; at += step) {
        step = text[at] ? character_size((const unsigned char *)text + at) : 0;
        if (!step)
            return ws_fail(WS_COMPILE_ERROR,
                           "%s:%d: WGSL is UTF-8, and the byte 0x%02x here is not", name, line,
                           (unsigned char)text[at]);
        line += text[at] == '\n';
    }
    return WS_OK;
}

static size_t line_break_size(const char *at)
{
    if (*at && strchr("\n\v\f\r", *at))
        return 1;
    if (ws_starts_with(at, "\xc2\x85"))
        return 2;
    return ws_starts_with(at, "\xe2\x80\xa8") || ws_starts_with(at, "\xe2\x80\xa9") ? 3 : 0;
}

static size_t blank_size(const char *at)
{
    if (*at == ' ' || *at == '\t')
        return 1;
    bool is_direction_mark =
        ws_starts_with(at, "\xe2\x80\x8e") || ws_starts_with(at, "\xe2\x80\x8f");
    return is_direction_mark ? 3 : line_break_size(at);
}

static const char *skip_block_comment(const char *at)
{
    size_t depth = 0;
    do {
        bool opens = ws_starts_with(at, "/*");
        bool closes = ws_starts_with(at, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth && *at);
    return at;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (ws_starts_with(at, "//"))
            while (*at && !line_break_size(at))
                at++;
        else if (ws_starts_with(at, "/*"))
            at = skip_block_comment(at);
        else if (blank_size(at))
            at += blank_size(at);
        else
            return at;
    }
}

static bool is_in_word(const char *at)
{
    unsigned char byte = (unsigned char)*at;
    return isalnum(byte) || byte == '_' || (byte >= 0x80 && !blank_size(at));
}

static wgsl_token read_token(const char *start, int line)
{
    wgsl_token token = {.kind = WGSL_SYMBOL, .text = start, .line = line};
    const char *at = start + 1;
    if (isdigit((unsigned char)start[*start == '.'])) {
        token.kind = WGSL_NUMBER;
        int exponent = *start == '0' && tolower((unsigned char)*at) == 'x' ? 'p' : 'e';
        while (isalnum((unsigned char)*at) || *at == '.' ||
               ((*at == '+' || *at == '-') && tolower(at[-1]) == exponent))
            at++;
    } else if (is_in_word(start)) {
        token.kind = WGSL_WORD;
        while (is_in_word(at))
            at++;
    }
    token.length = (int)(at - start);
    return token;
}

/* As in naga, a template list follows only the words that take one. */
static bool opens_template(const wgsl_token *token)
{
    const wgsl_token *word = token - 1;
    if (!wgsl_is(token, "<") || word->kind != WGSL_WORD || wgsl_is(word - 1, "."))
        return false;
    return wgsl_is_any(word, "array atomic binding_array bitcast ptr var vec2 vec3 vec4 mat2x2 "
                             "mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4");
}

static ws_status tie_brackets(wgsl_tokens *tokens)
{
    wgsl_token **open = ws_allocate(tokens->count, sizeof(wgsl_token *));
    if (!open)
        return WS_NO_MEMORY;

    size_t depth = 0;
    for (wgsl_token *token = tokens->items + 1; token->kind; token++) {
        if (wgsl_is_any(token, "( [ {") || opens_template(token)) {
            open[depth++] = token;
        } else if (depth && wgsl_is_any(token, wgsl_is(open[depth - 1], "<") ? ">" : ") ] }")) {
            open[--depth]->close = token;
            token->open = open[depth];
        }
    }
    ws_free(open);
    return WS_OK;
}

ws_status wgsl_tokenize(const char *text, wgsl_tokens *tokens)
{
    int line = 1;
    WS_TRY(ws_array_push(tokens, (wgsl_token){.text = text, .line = line}));
    for (const char *at = text;; at += tokens->items[tokens->count - 1].length) {
        for (const char *start = skip_blanks(at); at < start; at++)
            line += *at == '\n';
        if (!*at) {
            WS_TRY(ws_array_push(tokens, (wgsl_token){.text = at, .line = line}));
            return tie_brackets(tokens);
        }
        WS_TRY(ws_array_push(tokens, read_token(at, line)));
    }
}

bool wgsl_is_any(const wgsl_token *token, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == (size_t)token->length && memcmp(words, token->text, length) == 0)
            return true;
    }
    return false;
}

const wgsl_token *wgsl_seek(const wgsl_token *token, const char *words)
{
    while (token->kind && !wgsl_is_any(token, words) && !wgsl_is_any(token, ") ] }"))
        token = wgsl_next(token);
    return token;
}

static const wgsl_token *skip_attribute(const wgsl_token *sign)
{
    return wgsl_is(sign + 2, "(") ? wgsl_next(sign + 2) : sign + 2;
}

const wgsl_token *wgsl_skip_attributes(const wgsl_token *token)
{
    while (wgsl_is(token, "@"))
        token = skip_attribute(token);
    return token;
}

const wgsl_token *wgsl_attribute(const wgsl_token *token, const char *name)
{
    for (; wgsl_is(token, "@"); token = skip_attribute(token))
        if (wgsl_is(token + 1, name))
            return token + 2;
    return NULL;
}
