#include "graph/passes/fusion/unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/compiler.h"
#include "backend/constant.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/word_list.h"
#include "graph/passes/fusion/options.h"
#include "graph/passes/fusion/words.h"

enum { MAX_FILES = 1024 };

typedef struct scan {
    ws_unit *unit;
    ws_unit_file *file;
    const char *copied; /* The text before this has been written or replaced. */
    ws_name directive;  /* That of the line in hand; of no length if there is none. */
    ws_name kernel;     /* The latest, and where its body ends. */
    const char *kernel_end;
} scan;

static uint64_t key_in(const ws_unit *unit, const ws_text *list, ws_name word)
{
    return ws_hash(word.start, word.length) + (list == &unit->macros);
}

static ws_status list_once(ws_unit *unit, ws_text *list, ws_name word)
{
    uint64_t key = key_in(unit, list, word);
    if (!word.length || ws_map_get(&unit->listed, key) != WS_MAP_ABSENT)
        return WS_OK;

    WS_TRY(ws_map_add(&unit->listed, key, 0));
    return ws_add_word(list, "%.*s", (int)word.length, word.start);
}

/* Gives the file at this location, and adds it if it is new. */
static ws_status find_file(ws_unit *unit, const char *location, bool is_on_disk, const char *text,
                           ws_unit_file **found)
{
    for (size_t index = WS_UNIT_ROOTS; index < unit->files.count; index++) {
        *found = unit->files.items[index];
        if ((*found)->is_on_disk == is_on_disk && strcmp((*found)->location, location) == 0)
            return WS_OK;
    }
    if (unit->files.count == MAX_FILES)
        return ws_fail(WS_UNSUPPORTED, "it has more than %d headers of its own", MAX_FILES);

    WS_TRY(ws_array_reserve(&unit->files, 1));
    ws_unit_file *file = *found = ws_allocate(1, sizeof *file);
    if (!file)
        return WS_NO_MEMORY;
    snprintf(file->name, sizeof file->name, "__ws_unit%zu_%zu.cuh", unit->number,
             unit->files.count);
    unit->files.items[unit->files.count++] = file;

    file->is_on_disk = is_on_disk;
    file->location = ws_copy_string(location);
    return file->location ? ws_text_append(&file->original, text, strlen(text)) : WS_NO_MEMORY;
}

/* Only a file that the kernel's own compile read counts. That leaves out the toolkit's headers,
 * even in a folder that the source names. */
static ws_status look_at(ws_unit *unit, const char *path, ws_unit_file **found)
{
    const ws_recipe *recipe = unit->recipe;
    char real[PATH_MAX];
    struct stat facts;
    if (ws_look_at(path, &facts) != WS_SEEN_FILE || !realpath(path, real))
        return WS_OK;

    ws_text content = {0};
    ws_status status = ws_file_read(real, &content);
    if (status == WS_OK &&
        ws_dependencies_have_content(recipe->dependencies, recipe->dependencies_size,
                                     ws_key_of(content.items, content.count)))
        status = find_file(unit, real, true, content.items ? content.items : "", found);
    ws_text_free(&content);
    return status;
}

/* Leaves `found` alone if the folder, the first `length` bytes of `folder`, has no such header. */
static ws_status look_in(ws_unit *unit, const char *folder, size_t length, ws_name name,
                         ws_unit_file **found)
{
    ws_text path = {0};
    if (*name.start != '/' && length)
        ws_text_print(&path, "%.*s/", (int)length, folder);
    ws_status status = ws_text_append(&path, name.start, name.length);
    if (status == WS_OK)
        status = look_at(unit, path.items, found);
    ws_text_free(&path);
    return status;
}

/* Likewise among the headers in memory, for a folder that ends in a slash. */
static ws_status look_in_memory(ws_unit *unit, const char *folder, size_t length, ws_name name,
                                ws_unit_file **found)
{
    const ws_kernel_source *source = &unit->recipe->request.source;
    for (size_t index = 0; index < source->header_count; index++) {
        const ws_header *header = &source->headers[index];
        if (strncmp(header->name, folder, length) == 0 && ws_name_is(name, header->name + length))
            return find_file(unit, header->name, false, header->text, found);
    }
    return WS_OK;
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Gives NULL for a header that is none of the source's own. Where compilers differ in which of two
 * headers they take, it takes neither. */
static ws_status resolve(scan *state, ws_name name, bool is_quoted, ws_unit_file **found)
{
    ws_unit *unit = state->unit;
    const ws_kernel_source *source = &unit->recipe->request.source;
    ws_unit_file *in_memory = NULL;
    ws_unit_file *nearby = NULL;
    const char *includer = state->file->location;
    WS_TRY(look_in_memory(unit, "", 0, name, &in_memory));
    if (is_quoted)
        WS_TRY((state->file->is_on_disk ? look_in : look_in_memory)(
            unit, includer, folder_length(includer), name, &nearby));
    if (in_memory && nearby && in_memory != nearby)
        return ws_fail(WS_UNSUPPORTED, "two of its headers go by the name %s", in_memory->location);

    *found = in_memory ? in_memory : nearby;
    if (!*found && is_quoted && source->path)
        WS_TRY(look_in(unit, source->path, folder_length(source->path), name, found));
    for (size_t index = 0; !*found && index < source->include_dir_count; index++)
        WS_TRY(look_in(unit, source->include_dirs[index], strlen(source->include_dirs[index]), name,
                       found));
    return WS_OK;
}

/* Copies the text up to `start`, and passes over what lies between that and `end`. */
static void cut(scan *state, const char *start, const char *end)
{
    ws_text_append(&state->file->text, state->copied, (size_t)(start - state->copied));
    state->copied = end;
}

/* `*at` is just past the directive's name, and moves to the end of the header's. */
static ws_status rewrite_include(scan *state, const char *directive, const char **at)
{
    const char *open = ws_skip_blanks(*at);
    ws_name name = {open + (*open != '\0'), *open ? strcspn(open + 1, "\">\n") : 0};
    if ((*open != '"' && *open != '<') || name.start[name.length] != (*open == '"' ? '"' : '>'))
        return ws_fail(WS_UNSUPPORTED, "a macro names one of its headers");

    ws_unit_file *own = NULL;
    ws_text *text = &state->file->text;
    WS_TRY(resolve(state, name, *open == '"', &own));
    *at = name.start + name.length + 1;
    cut(state, directive, *at);
    if (own)
        return ws_text_print(text, "#include \"%s\"", own->name);

    ws_key_add(&state->unit->system_headers, name.start, name.length);
    return ws_text_print(text, "}\n#include %.*s\nnamespace __ws_unit%zu {", (int)(*at - open),
                         open, state->unit->number);
}

/* NVRTC cannot save a macro and restore it, so a unit may change only those of its own. */
static ws_status mark_macro(scan *state, const char *directive, ws_name macro)
{
    int length = (int)macro.length;
    cut(state, directive, directive);
    ws_text_print(&state->file->text,
                  "#if defined(%.*s) && !defined(__ws_set_%.*s)\n"
                  "#error one changes the macro %.*s, which is not its own\n#endif\n"
                  "#define __ws_set_%.*s\n",
                  length, macro.start, length, macro.start, length, macro.start, length,
                  macro.start);
    return list_once(state->unit, &state->unit->macros, macro);
}

static ws_status read_directive(scan *state, const char **at)
{
    const char *directive = *at;
    ws_name name = state->directive = ws_name_at(ws_skip_blanks(directive + 1));
    *at = name.start + name.length;
    if (ws_name_is(name, "pragma") && !ws_pragma_is_harmless(*at))
        return ws_fail(WS_UNSUPPORTED, "it uses #pragma%.*s", (int)strcspn(*at, "(\r\n"), *at);
    if (ws_name_is(name, "include"))
        return rewrite_include(state, directive, at);
    if (ws_name_is(name, "include_next") || ws_name_is(name, "import"))
        return ws_fail(WS_UNSUPPORTED, "it uses #%.*s", (int)name.length, name.start);
    if (ws_name_is(name, "define") || ws_name_is(name, "undef"))
        return mark_macro(state, directive, ws_name_at(ws_skip_blanks(*at)));
    return WS_OK;
}

static bool is_tested_macro(const scan *state, ws_name word)
{
    static const char *const tests[] = {"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef"};
    for (size_t index = 0; index < WS_COUNT_OF(tests); index++)
        if (ws_name_is(state->directive, tests[index]))
            return !ws_name_is(word, "defined");
    return false;
}

/* What a kernel's body does concerns that kernel alone, and anything else may concern them all. */
static ws_status note_loner(scan *state, const char *token)
{
    if (!state->directive.length && ws_name_is(ws_name_at(token), "__global__"))
        state->kernel_end = ws_skip_kernel(ws_skip_token(token), &state->kernel);
    if (!ws_token_needs_own_kernel(token))
        return WS_OK;

    bool is_in_kernel = !state->directive.length && token < state->kernel_end;
    return ws_add_word(&state->unit->loners, "%.*s", is_in_kernel ? (int)state->kernel.length : 0,
                       state->kernel.start);
}

static ws_status read_word(scan *state, ws_name word)
{
    static const char linkage[] = "\"C\"";
    const char *next = word.start + word.length;
    next += strspn(next, " \t\r\n");
    if (ws_name_is(word, "extern") && strncmp(next, linkage, strlen(linkage)) == 0) {
        cut(state, next, next + strlen(linkage));
        return ws_text_print(&state->file->text, "\"C++\"");
    }

    if (ws_name_stand_in(word)) {
        cut(state, word.start, word.start + word.length);
        return ws_text_print(&state->file->text, "%s", ws_name_stand_in(word));
    }
    if (ws_name_is(word, "__has_include") || ws_name_is(word, "__COUNTER__") ||
        ws_name_is(word, "__LINE__") ||
        (ws_name_is(word, "_Pragma") && !ws_pragma_is_harmless(next + strspn(next, "( \""))))
        return ws_fail(WS_UNSUPPORTED, "it uses %.*s", (int)word.length, word.start);
    if (is_tested_macro(state, word))
        return list_once(state->unit, &state->unit->macros, word);
    if (!state->directive.length)
        WS_TRY(list_once(state->unit, &state->unit->builtins, ws_name_overloaded_after(word)));
    state->unit->needs_real_addresses |= ws_name_needs_real_address(word);
    return ws_name_is_builtin(word) ? list_once(state->unit, &state->unit->builtins, word) : WS_OK;
}

/* The first line keeps two copies of a header apart for a compiler that goes by content. */
static ws_status rewrite_file(ws_unit *unit, ws_unit_file *file)
{
    const char *at = file->original.items ? file->original.items : "";
    at += ws_byte_order_mark_size(at);
    scan state = {.unit = unit, .file = file, .copied = at, .kernel.start = at, .kernel_end = at};
    ws_text_print(&file->text, "/* %s */\n", file->name);

    for (bool starts_line = true; *(at = ws_skip_blanks(at));) {
        ws_name word = ws_name_at(at);
        bool is_directive = starts_line && *at == '#';
        starts_line = *at == '\n';
        if (is_directive) {
            WS_TRY(read_directive(&state, &at));
            continue;
        }

        if (starts_line)
            state.directive.length = 0;
        WS_TRY(note_loner(&state, at));
        if (word.length)
            WS_TRY(read_word(&state, word));
        at = ws_skip_token(at);
    }
    cut(&state, at, at);
    return ws_text_print(&file->text, "\n\n");
}

static ws_status add_source(ws_unit *unit, const ws_kernel_source *source)
{
    ws_unit_file *defines, *code;
    WS_TRY(find_file(unit, "", false, "", &defines));
    const char *define;
    for (size_t at = 0; (define = ws_next_setting(source, WS_SETTING_OWN_DEFINE, &at));) {
        if (ws_continues_line(define))
            return ws_fail(WS_UNSUPPORTED, "its define %s ends in a backslash", define);
        size_t length = strcspn(define, "=");
        ws_text_print(&defines->original, "#define %.*s %s\n", (int)length, define,
                      define[length] ? define + length + 1 : "1");
    }
    WS_TRY(defines->original.status);
    return find_file(unit, "", false, source->code, &code);
}

ws_status ws_unit_create(const ws_recipe *recipe, size_t number, ws_unit *unit)
{
    *unit = (ws_unit){.recipe = recipe, .number = number};
    WS_TRY(add_source(unit, &recipe->request.source));
    for (size_t index = 0; index < unit->files.count; index++)
        WS_TRY(rewrite_file(unit, unit->files.items[index]));

    ws_reason reason = {0};
    if (!ws_dependencies_hold(recipe->dependencies, recipe->dependencies_size, &reason))
        return ws_fail(WS_UNSUPPORTED, "since it was loaded, %s", reason.text);
    return WS_OK;
}

void ws_unit_free(ws_unit *unit)
{
    for (size_t index = 0; index < unit->files.count; index++) {
        ws_unit_file *file = unit->files.items[index];
        ws_free(file->location);
        ws_text_free(&file->original);
        ws_text_free(&file->text);
        ws_free(file);
    }
    ws_array_free(&unit->files);
    ws_text_free(&unit->macros);
    ws_text_free(&unit->builtins);
    ws_text_free(&unit->loners);
    ws_map_free(&unit->listed);
}

/* A name that a macro makes may be any. */
ws_status ws_unit_check_entry(const ws_unit *unit, const char *entry)
{
    for (const char *name = NULL; (name = ws_next_word(&unit->loners, name));) {
        uint64_t macro = key_in(unit, &unit->macros, ws_name_at(name));
        if (strstr(entry, name) || ws_map_get(&unit->listed, macro) != WS_MAP_ABSENT)
            return ws_fail(WS_UNSUPPORTED,
                           "it may use a barrier, a warp function, or assembly that ends a thread "
                           "or reads through the read-only cache");
    }
    return WS_OK;
}

bool ws_unit_serves(const ws_unit *unit, const ws_recipe *recipe)
{
    const ws_recipe *own = unit->recipe;
    const char *path = own->request.source.path;
    const char *other = recipe->request.source.path;
    for (size_t index = WS_PART_CODE; index < WS_PART_COUNT; index++)
        if (!ws_key_equal(own->request.parts[index], recipe->request.parts[index]))
            return false;

    return (path && other ? strcmp(path, other) == 0 : path == other) &&
           own->dependencies_size == recipe->dependencies_size &&
           memcmp(own->dependencies, recipe->dependencies, own->dependencies_size) == 0;
}
