/* Each #include that names a file of the program's is replaced by that file. Conditions and macros
 * stay for Metal's compiler, and #line keeps its messages true. */
#include "backend/metal/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "backend/compiler.h"
#include "backend/constant.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/literal.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/word_list.h"

#define BLANKS " \t\f\v\r"

/* A header is wrapped in a test of this macro, which its #pragma once defines. */
#define ONCE_MACRO "WARMSTART_ONCE_%016" PRIx64

enum { MAX_DEPTH = 200, MAX_UNIT_BYTES = 64 << 20 };

typedef struct file {
    const struct file *includer;
    const char *name; /* For messages. */
    const char *path; /* Where its includes look first, or NULL. */
    const char *text;
    uint64_t identity;
    size_t depth;
    size_t line;
} file;

typedef struct assembly {
    const ws_kernel_source *source;
    ws_text body;
    ws_text *constants;
    size_t conditions; /* That are open. */
    ws_map settled;    /* Headers whose #pragma once stood under no condition. */
} assembly;

static ws_status add_file(assembly *self, file *current);

static bool is_letter(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool is_continued(const char *text, const char *line_end)
{
    line_end -= line_end > text && line_end[-1] == '\r';
    return line_end > text && line_end[-1] == '\\';
}

static char *end_of_comment(char *opening)
{
    if (opening[1] == '*') {
        char *closing = strstr(opening + 2, "*/");
        return closing ? closing + 2 : opening + strlen(opening);
    }

    char *end = opening + strcspn(opening, "\n");
    while (*end && is_continued(opening, end))
        end += 1 + strcspn(end + 1, "\n");
    return end;
}

static char *end_of_token(char *start)
{
    size_t length = (size_t)(ws_skip_literal(start) - start);
    if (!length)
        while (ws_continues_word(start[length]))
            length++;
    return start + WS_MAX(length, 1);
}

/* Turns comments into spaces, and raw strings into quotes. That goes for the line breaks of such a
 * string too, since nothing may be put between its lines. Every other character stays in place. */
static void mask_text(char *text)
{
    for (char *at = text; *at;) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            for (const char *end = end_of_comment(at); at < end; at++)
                *at = *at == '\n' ? '\n' : ' ';
        } else {
            char *end = end_of_token(at);
            if (ws_is_raw_string(at))
                memset(at, '"', (size_t)(end - at));
            at = end;
        }
    }
}

static const char *back_over(const char *text, const char *at, const char *characters)
{
    while (at > text && strchr(characters, at[-1]))
        at--;
    return at;
}

/* Notes the NAME of each `NAME [[function_constant`. */
static void note_constants(ws_text *constants, const char *code)
{
    for (const char *at = code; (at = strstr(at, "function_constant")); at++) {
        const char *brackets = back_over(code, at, BLANKS "\n");
        if (brackets - code < 2 || strncmp(brackets - 2, "[[", 2) != 0)
            continue;

        const char *end = back_over(code, brackets - 2, BLANKS "\n");
        const char *name = end;
        while (name > code && is_letter(name[-1]))
            name--;
        ws_text_print(constants, "%.*s%c", (int)(end - name), name, 0);
    }
}

static void mark_line(ws_text *text, const file *current)
{
    ws_text_print(text, "#line %zu \"", current->line);
    for (const char *at = current->name; *at; at++) {
        bool is_special =
            (unsigned char)*at < ' ' || (unsigned char)*at > '~' || strchr("\"\\", *at);
        ws_text_print(text, is_special ? "\\%03o" : "%c", (unsigned char)*at);
    }
    ws_text_print(text, "\"\n");
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */

/* A header that includes itself in the end must have a guard, so it is empty the second time. */
static ws_status add_header(assembly *self, file *header)
{
    if (ws_map_get(&self->settled, header->identity) != WS_MAP_ABSENT)
        return WS_OK;
    for (const file *outer = header->includer; outer; outer = outer->includer)
        if (outer->identity == header->identity)
            return WS_OK;
    if (header->depth > MAX_DEPTH || self->body.count > MAX_UNIT_BYTES)
        return ws_fail(WS_COMPILE_ERROR, "%s: its headers nest over %d deep or make over %d MiB",
                       header->name, MAX_DEPTH, MAX_UNIT_BYTES >> 20);

    header->text += ws_byte_order_mark_size(header->text);
    ws_text_print(&self->body, "#ifndef " ONCE_MACRO "\n", header->identity);
    WS_TRY(add_file(self, header));
    return ws_text_print(&self->body, "#endif\n");
}

static ws_status check_no_nul(const char *name, const char *text, size_t size)
{
    if (strlen(text) == size)
        return WS_OK;
    return ws_fail(WS_BAD_INPUT, "%s has a NUL at byte %zu, so it is not text", name, strlen(text));
}

/* Two paths to one file give one identity. 0 if there is no such file. */
static uint64_t identify_file(const char *path)
{
    struct stat facts;
    if (!path || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return 0;
    return ws_hash((uint64_t[]){(uint64_t)facts.st_dev, facts.st_ino}, 2 * sizeof(uint64_t));
}

static ws_status try_folder(assembly *self, const file *includer, const char *folder, int length,
                            const char *name, bool *found)
{
    ws_text path = {0};
    ws_text content = {0};
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    ws_status status = ws_text_print(&path, "%.*s%s%s", length, folder, slash, name);
    file header = {includer, path.items, path.items, .depth = includer->depth + 1};
    header.identity = status == WS_OK ? identify_file(path.items) : 0;
    *found = header.identity != 0;

    if (*found)
        status = ws_file_read(path.items, &content);
    if (*found && status == WS_OK)
        status = check_no_nul(path.items, content.items, content.count);
    header.text = content.items;
    if (*found && status == WS_OK)
        status = add_header(self, &header);
    ws_text_free(&content);
    ws_text_free(&path);
    return status;
}

static ws_status try_beside(assembly *self, const file *includer, const char *path,
                            const char *name, bool *found)
{
    if (!path || *found)
        return WS_OK;
    const char *slash = strrchr(path, '/');
    return try_folder(self, includer, path, slash ? (int)(slash - path) + 1 : 0, name, found);
}

/* What is found nowhere is left to the compiler, which has <metal_stdlib> and its like. */
static ws_status include(assembly *self, const file *includer, const char *name, bool is_quoted,
                         bool *found)
{
    const ws_kernel_source *source = self->source;
    for (size_t index = 0; index < source->header_count; index++) {
        *found = strcmp(source->headers[index].name, name) == 0;
        if (*found)
            return add_header(self, &(file){includer, name, NULL, source->headers[index].text,
                                            ws_hash(name, strlen(name)), includer->depth + 1, 0});
    }
    if (*name == '/')
        return try_folder(self, includer, "", 0, name, found);

    if (is_quoted) {
        WS_TRY(try_beside(self, includer, includer->path, name, found));
        WS_TRY(try_beside(self, includer, source->path, name, found));
    }
    for (size_t index = 0; index < source->include_dir_count && !*found; index++) {
        const char *folder = source->include_dirs[index];
        WS_TRY(try_folder(self, includer, folder, (int)strlen(folder), name, found));
    }
    return WS_OK;
}

/* Gives what follows the word and its blanks, or NULL if `at` is not at that word. */
static const char *after_word(const char *at, const char *word)
{
    if (!at || !ws_starts_with(at, word) || is_letter(at[strlen(word)]))
        return NULL;
    return at + strlen(word) + strspn(at + strlen(word), BLANKS);
}

/* Each of these two writes a directive's replacement and sets `rest` to its end, or does nothing.
 */

static ws_status replace_include(assembly *self, const file *current, const char *operand,
                                 const char **rest)
{
    if (*operand != '"' && *operand != '<')
        return WS_OK;
    size_t length = strcspn(operand + 1, *operand == '"' ? "\"\n" : ">\n");
    if (!length || !strchr("\">", operand[1 + length]) || !operand[1 + length])
        return WS_OK;

    ws_text name = {0};
    bool found = false;
    ws_status status = ws_text_append(&name, operand + 1, length);
    if (status == WS_OK)
        status = include(self, current, name.items, *operand == '"', &found);
    ws_text_free(&name);
    if (found) {
        mark_line(&self->body, current);
        *rest = operand + length + 2;
    }
    return status;
}

static ws_status replace_once(assembly *self, const file *current, const char *once,
                              const char **rest)
{
    ws_text_print(&self->body, "#define " ONCE_MACRO " ", current->identity);
    *rest = once + strlen("once");
    return self->conditions ? WS_OK : ws_map_add(&self->settled, current->identity, 0);
}

/* `code` is the file as mask_text leaves it, and the line is from `start` to `end` in both. */
static ws_status add_directive(assembly *self, file *current, const char *code, size_t start,
                               size_t end)
{
    const char *rest = code + start + strspn(code + start, BLANKS);
    const char *word = rest + 1 + strspn(rest + 1, BLANKS);
    const char *pragma = after_word(word, "pragma");
    ws_text_append(&self->body, current->text + start, (size_t)(rest - code) - start);

    if (after_word(word, "include"))
        WS_TRY(replace_include(self, current, after_word(word, "include"), &rest));
    else if (after_word(pragma, "once"))
        WS_TRY(replace_once(self, current, pragma, &rest));
    else if (ws_starts_with(word, "if"))
        self->conditions++;
    else if (after_word(word, "endif") && self->conditions)
        self->conditions--;

    size_t done = (size_t)(rest - code);
    ws_text_append(&self->body, current->text + done, end - done);
    return ws_text_print(&self->body, "\n");
}

/* The compiler counts the lines of a header in a branch that it skips, but ignores the #line after
 * it. So the count is set again at the first line of code after a directive. */
static ws_status add_lines(assembly *self, file *current, const char *code)
{
    bool is_count_unsure = true;
    bool continues = false;
    for (size_t start = 0, end; code[start]; start = end + (code[end] != 0), current->line++) {
        end = start + strcspn(code + start, "\n");
        size_t first = start + strspn(code + start, BLANKS);
        bool starts_plainly = first < end && strspn(current->text + start, BLANKS) == first - start;
        if (is_count_unsure && starts_plainly && !continues) {
            mark_line(&self->body, current);
            is_count_unsure = false;
        }

        if (code[first] == '#' && !continues) {
            WS_TRY(add_directive(self, current, code, start, end));
            is_count_unsure = true;
        } else {
            ws_text_append(&self->body, current->text + start, end - start);
            ws_text_print(&self->body, "\n");
        }
        continues = is_continued(code, code + end);
        for (size_t at = start; at < end; at++)
            current->line += current->text[at] == '\n';
    }
    return ws_text_print(&self->body, "\n");
}

static ws_status add_file(assembly *self, file *current)
{
    char *code = ws_copy_string(current->text);
    if (!code)
        return WS_NO_MEMORY;

    mask_text(code);
    note_constants(self->constants, code);
    current->line = 1;
    mark_line(&self->body, current);
    ws_status status = add_lines(self, current, code);
    ws_free(code);
    return status;
}

/* NOLINTEND(misc-no-recursion) */

bool ws_metal_declares(const ws_metal_unit *unit, const char *define)
{
    for (const char *name = NULL; (name = ws_next_word(&unit->constants, name));)
        if (ws_define_names(define, name, UINT64_MAX))
            return true;
    return false;
}

/* A comment or a raw string that it leaves open would hide the word after it. */
static ws_status check_one_line(const char *define)
{
    ws_text lines = {0};
    ws_status status = ws_text_print(&lines, "%s\nnext", define);
    if (status == WS_OK) {
        mask_text(lines.items);
        if (strpbrk(define, "\r\n") || ws_continues_line(define) ||
            !ws_continues_word(lines.items[lines.count - 1]))
            status = ws_fail(WS_INVALID, "the define \"%s\" is not one line", define);
    }
    ws_text_free(&lines);
    return status;
}

static ws_status add_macros(const ws_kernel_source *source, ws_metal_unit *unit)
{
    ws_text_print(&unit->text, "#line 1 \"<defines>\"\n");
    for (size_t index = 0; index < source->define_count; index++) {
        const char *define = source->defines[index];
        WS_TRY(check_one_line(define));

        size_t length;
        const char *value = ws_split_define(define, &length);
        if (!isdigit((unsigned char)*define) && !ws_metal_declares(unit, define))
            ws_text_print(&unit->text, "#define %.*s %s\n", (int)length, define, value);
    }
    return WS_OK;
}

ws_status ws_metal_assemble(const ws_kernel_source *source, ws_metal_unit *unit)
{
    assembly self = {.source = source, .constants = &unit->constants};
    file top = {.name = source->name,
                .path = source->path,
                .text = source->code,
                .identity = identify_file(source->path)};

    ws_status status = add_file(&self, &top);
    if (status == WS_OK)
        status = unit->constants.status;
    if (status == WS_OK)
        status = add_macros(source, unit);
    if (status == WS_OK)
        status = ws_text_append(&unit->text, self.body.items, self.body.count);
    ws_text_free(&self.body);
    ws_map_free(&self.settled);
    return status;
}
