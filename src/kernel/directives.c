#include "kernel/directives.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "backend/compiler.h"
#include "base/memory.h"

#define BLANKS " \t\f\v"
#define TEST_PREFIX "__has_"

typedef struct scan {
    const char *start;
    /* The first comment end at or after the latest place asked about; "" if there is none. Keeping
     * it makes the scan linear however many comments open. */
    const char *comment_end;
    ws_directive_visitor visit;
    void *context;
} scan;

/* Joins continued lines, turns each line ending into a line feed, and leaves no NUL inside. */
static char *splice(const char *text, size_t size)
{
    char *spliced = ws_allocate(size + 1, 1);
    for (size_t at = 0, count = 0; spliced && at < size; at++) {
        size_t next = at + 1;
        while (text[at] == '\\' && next < size && (text[next] == ' ' || text[next] == '\t'))
            next++;

        if (text[at] == '\\' && next < size && (text[next] == '\n' || text[next] == '\r'))
            at = next + (text[next] == '\r' && next + 1 < size && text[next + 1] == '\n');
        else if (text[at] == '\r' || text[at] == '\0')
            spliced[count++] = text[at] ? '\n' : ' ';
        else
            spliced[count++] = text[at];
    }
    return spliced;
}

static bool is_letter(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static const char *skip_blanks(scan *text, const char *at)
{
    for (at += strspn(at, BLANKS); at[0] == '/' && at[1] == '*'; at += strspn(at, BLANKS)) {
        if (*text->comment_end && text->comment_end < at + 2) {
            const char *found = strstr(at + 2, "*/");
            text->comment_end = found ? found : at + strlen(at);
        }
        if (!*text->comment_end)
            return text->comment_end;
        at = text->comment_end + 2;
    }
    return at;
}

static const char *back_over(const scan *text, const char *at, const char *characters)
{
    while (at > text->start && strchr(characters, at[-1]))
        at--;
    return at;
}

static bool follows(const scan *text, const char *at, const char *ending)
{
    size_t length = strlen(ending);
    return (size_t)(at - text->start) >= length && memcmp(at - length, ending, length) == 0;
}

/* Whether the word at `at` can be a directive's: after the # that starts a line, or a comment. */
static bool is_directive(const scan *text, const char *at)
{
    at = back_over(text, at, BLANKS);
    if (follows(text, at, "*/"))
        return true;
    if (!follows(text, at, "#") && !follows(text, at, "%:"))
        return false;

    at = back_over(text, at - (at[-1] == '#' ? 1 : 2), BLANKS);
    return at == text->start || at[-1] == '\n' || follows(text, at, "*/") ||
           follows(text, at, WS_BYTE_ORDER_MARK);
}

/* Whether the __has_include at `at` is only asked about, defined, or named after an #endif. */
static bool is_only_mentioned(const scan *text, const char *at)
{
    static const char *const words[] = {"defined", "ifdef", "ifndef", "define",
                                        "undef",   "//",    "/*"};
    at = back_over(text, at, BLANKS "(!");
    for (size_t word = 0; word < WS_COUNT_OF(words); word++)
        if (follows(text, at, words[word]))
            return true;
    return false;
}

static ws_status report(scan *text, ws_directive *directive, const char *operand)
{
    char name[PATH_MAX];
    directive->is_quoted = *operand == '"';
    if (*operand == '"' || *operand == '<') {
        char closing = directive->is_quoted ? '"' : '>';
        size_t length = 0;
        for (operand++; length < PATH_MAX && *operand && *operand != '\n' && *operand != closing;)
            name[length++] = *operand++;
        if (!length || length == PATH_MAX || *operand != closing)
            return WS_OK;
        name[length] = '\0';
        directive->name = name;
    }
    ws_status status = text->visit(text->context, directive);
    directive->name = NULL;
    return status;
}

/* `word` points at the letters "include". */
static ws_status consider(scan *text, const char *word)
{
    ws_directive directive = {.is_test = follows(text, word, TEST_PREFIX)};
    const char *first = directive.is_test ? word - strlen(TEST_PREFIX) : word;
    const char *after = word + strlen("include");
    directive.is_next = strncmp(after, "_next", strlen("_next")) == 0;
    after += directive.is_next ? strlen("_next") : 0;
    if (is_letter(*after) || (first > text->start && is_letter(first[-1])))
        return WS_OK;

    if (directive.is_test ? is_only_mentioned(text, first) : !is_directive(text, first))
        return WS_OK;
    after = skip_blanks(text, after);
    if (directive.is_test && *after == '(')
        after = skip_blanks(text, after + 1);
    return report(text, &directive, after);
}

/* GCC and Clang take #import for an #include. */
static ws_status consider_import(scan *text, const char *word)
{
    const char *after = word + strlen("import");
    if (is_letter(*after) || !is_directive(text, word))
        return WS_OK;
    return report(text, &(ws_directive){0}, skip_blanks(text, after));
}

ws_status ws_scan_directives(const char *text, size_t size, ws_directive_visitor visit,
                             void *context)
{
    char *spliced = splice(text, size);
    ws_status status = spliced ? WS_OK : WS_NO_MEMORY;
    scan state = {spliced, spliced, visit, context};
    for (const char *at = spliced; status == WS_OK && (at = strstr(at, "include")); at++)
        status = consider(&state, at);

    state.comment_end = spliced;
    for (const char *at = spliced; status == WS_OK && (at = strstr(at, "import")); at++)
        status = consider_import(&state, at);
    ws_free(spliced);
    return status;
}
