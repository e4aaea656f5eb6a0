/* Finding the kernels in a file's text. It follows no macro, so FILE:ENTRY can always overrule it.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/literal.h"
#include "embed.h"

enum { MAX_DEPTH = 64 };

const embed_language *embed_language_of(ws_language language)
{
#define ROW(name, ...) [WS_LANGUAGE_##name] = { "WS_LANGUAGE_" #name, __VA_ARGS__ }
    static const embed_language languages[] = {
        ROW(CUDA, WS_BACKEND_CUDA, true, "__global__"),
        ROW(PTX, WS_BACKEND_CUDA, false, ".entry"),
        ROW(CUBIN, WS_BACKEND_CUDA, false, NULL),
        ROW(SPIRV, WS_BACKEND_VULKAN, false, "OpEntryPoint"),
        ROW(WGSL, WS_BACKEND_WEBGPU, true, "@compute"),
        ROW(METAL, WS_BACKEND_METAL, true, "kernel"),
        ROW(METALLIB, WS_BACKEND_METAL, false, NULL),
    };
#undef ROW
    return &languages[language];
}

typedef struct token {
    const char *start;
    int length; /* 0 at the end. */
} token;

/* Steps over any backslashes that join a line to the next. */
static const char *past_splice(const char *at)
{
    while (strncmp(at, "\\\n", 2) == 0 || strncmp(at, "\\\r\n", 3) == 0)
        at = strchr(at, '\n') + 1;
    return at;
}

static const char *past_line(const char *at)
{
    while (*(at = past_splice(at)) && *at != '\n')
        at++;
    return at;
}

/* Gives `at` unless a comment starts there. */
static const char *past_comment(const char *at)
{
    if (strncmp(at, "//", 2) == 0)
        return past_line(at);
    if (strncmp(at, "/*", 2) != 0)
        return at;
    const char *end = strstr(at + 2, "*/");
    return end ? end + 2 : at + strlen(at);
}

/* A literal; a word, with a leading "." or "@" and any "::" inside; or one other character. */
static const char *past_token(const char *start)
{
    const char *end = ws_skip_literal(start);
    if (end != start || !*start)
        return end;

    end = start + 1;
    if (ws_continues_word(*start) || *start == '.' || *start == '@')
        while (ws_continues_word(*end) || strncmp(end, "::", 2) == 0)
            end += *end == ':' ? 2 : 1;
    return end;
}

/* A comment or a raw string can carry a directive on to later lines. */
static const char *past_directive(const char *at)
{
    while (*at && *at != '\n') {
        const char *end = past_comment(past_splice(at));
        at = end != at ? end : past_token(at);
    }
    return at;
}

static const char *past_blanks(const char *at)
{
    const char *before;
    do {
        before = at;
        at += isspace((unsigned char)*at) != 0;
        at = *at == '#' ? past_directive(at) : past_comment(past_splice(at));
    } while (at != before);
    return at;
}

static token token_after(token previous)
{
    const char *start = past_blanks(previous.start + previous.length);
    return (token){start, (int)(past_token(start) - start)};
}

static bool is(token word, const char *text)
{
    return text && (size_t)word.length == strlen(text) &&
           strncmp(word.start, text, strlen(text)) == 0;
}

/* A name before "(", that is not an attribute such as __launch_bounds__ or @workgroup_size. */
static bool names_function(token word)
{
    return ws_continues_word(*word.start) && strncmp(word.start, "__", 2) != 0 &&
           is(token_after(word), "(");
}

typedef struct scope {
    token names[MAX_DEPTH]; /* Of the namespace that each open brace began, or empty. */
    int depth;
    token opening;
    int parentheses;
    bool is_template;
    bool is_marked;
} scope;

static char *qualified_name(const scope *state, token word)
{
    char *name = cli_format("%.*s", word.length, word.start);
    for (int at = state->depth < MAX_DEPTH ? state->depth : MAX_DEPTH; at-- > 0;) {
        if (state->names[at].length) {
            char *inner = name;
            name = cli_format("%.*s::%s", state->names[at].length, state->names[at].start, inner);
            free(inner);
        }
    }
    return name;
}

static void follow(scope *state, token word, const char *marker)
{
    state->is_template |= is(word, "template");
    state->is_marked |= is(word, marker);
    state->parentheses += is(word, "(") - is(word, ")");
    if (is(word, "namespace") && ws_continues_word(*token_after(word).start))
        state->opening = token_after(word);

    if (is(word, "{") && state->depth++ < MAX_DEPTH)
        state->names[state->depth - 1] = state->opening;
    state->depth -= is(word, "}") && state->depth > 0;
    if (is(word, "{") || is(word, "}") || is(word, ";")) {
        state->opening.length = 0;
        state->parentheses = 0;
        state->is_template = state->is_marked = false;
    }
}

/* Each instruction starts with its length in words and its opcode. That of an entry goes on with
 * its kind, its id and its name. */
static cli_result find_spirv_entries(embed_plan *plan, embed_code *code,
                                     cli_result (*add)(embed_plan *, embed_code *, const char *))
{
    enum { HEADER_WORDS = 5, ENTRY_POINT = 15, COMPUTE = 5, NAME_WORD = 3 };
    const size_t count = code->bytes.size / sizeof(uint32_t);
    uint32_t words[2];
    for (size_t at = HEADER_WORDS; at + NAME_WORD < count; at += words[0] >> 16) {
        memcpy(words, code->bytes.data + at * sizeof *words, sizeof words);
        if (words[0] >> 16 == 0)
            break;
        if ((words[0] & UINT16_MAX) == ENTRY_POINT && words[1] == COMPUTE)
            CLI_TRY(add(plan, code, code->bytes.data + (at + NAME_WORD) * sizeof *words));
    }
    return CLI_DONE;
}

cli_result embed_find_entries(embed_plan *plan, embed_code *code,
                              cli_result (*add)(embed_plan *, embed_code *, const char *entry))
{
    if (code->language == WS_LANGUAGE_SPIRV)
        return find_spirv_entries(plan, code, add);

    const char *marker = embed_language_of(code->language)->marker;
    scope state = {0};
    for (token word = {code->bytes.data, 0}; (word = token_after(word)).length;) {
        if (state.is_marked && !state.is_template && !state.parentheses && names_function(word)) {
            char *name = qualified_name(&state, word);
            cli_result result = add(plan, code, name);
            free(name);
            CLI_TRY(result);
            state.is_marked = false;
        }
        follow(&state, word, marker);
    }
    return CLI_DONE;
}
