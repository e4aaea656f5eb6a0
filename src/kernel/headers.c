/* Searching for a source's headers as its compiler does, and noting each place looked at.
 *
 * Compilers agree on the including file's folder and on the include folders, so a match there ends
 * a search. Elsewhere they differ: those places are noted, and the search goes on. */
#include "kernel/headers.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/word_list.h"
#include "kernel/directives.h"
#include "kernel/language.h"
#include "kernel/request.h"

typedef struct walk {
    ws_snapshot *snapshot;
    const ws_kernel_source *source;
    const ws_compile_result *compiled; /* NULL unless the compiler listed what it read. */
    const ws_compile_result *unlisted; /* NULL unless a compiler ran and did not. */
    ws_header_visitor visit;           /* Or NULL. */
    void *context;

    WS_ARRAY(size_t) queue;         /* The sightings of files to read. */
    ws_map scanned;                 /* A file, in a folder, by their numbers. */
    ws_string_array option_folders; /* Named by options such as -isystem. */
    ws_string_array hiders;         /* The includers in which a macro supplies a name. */
    bool hides_test;

    const char *includer; /* What is being scanned: a path, or a name in memory. */
    bool includer_is_file;
} walk;

/* A folder as the start of a longer string. An empty one is the working folder. */
typedef struct folder {
    const char *path;
    int length;
} folder;

static folder folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (folder){path, slash ? (int)(slash - path) + 1 : 0};
}

static folder folder_named(const char *path)
{
    return (folder){path, (int)strnlen(path, PATH_MAX)};
}

static bool join(char path[PATH_MAX], folder parent, const char *name)
{
    const char *slash = parent.length && parent.path[parent.length - 1] != '/' ? "/" : "";
    return snprintf(path, PATH_MAX, "%.*s%s%s", parent.length, parent.path, slash, name) < PATH_MAX;
}

static ws_sighting *sighting_at(const walk *state, size_t index)
{
    return &state->snapshot->sightings.items[index];
}

static ws_status enqueue(walk *state, size_t index)
{
    if (sighting_at(state, index)->is_queued)
        return WS_OK;
    sighting_at(state, index)->is_queued = true;
    return ws_array_push(&state->queue, index);
}

/* Sets `*found` if the directive's file is in this folder. */
static ws_status probe(walk *state, folder parent, const ws_directive *directive, bool *found)
{
    char path[PATH_MAX];
    size_t index;
    if (!join(path, parent, directive->name))
        return WS_OK;
    WS_TRY(ws_snapshot_look(state->snapshot, path, &index));
    if (sighting_at(state, index)->seen < WS_SEEN_FILE)
        return WS_OK;

    if (state->visit && !*found)
        state->visit(state->context, directive->name, path);
    *found = true;
    return state->compiled || directive->is_test ? WS_OK : enqueue(state, index);
}

static ws_status probe_and_go_on(walk *state, folder parent, const ws_directive *directive)
{
    bool found = true; /* So that the visitor is not told of a place that may not count. */
    return probe(state, parent, directive, &found);
}

static bool is_in_memory(const ws_kernel_source *source, const char *name)
{
    for (size_t at = 0; at < source->header_count; at++)
        if (strcmp(source->headers[at].name, name) == 0)
            return true;
    return false;
}

/* A name that is nowhere may be one of the compiler's headers. What that includes in turn is looked
 * for in the program's folders too, and only a listing tells. */
static void note_absence(walk *state, const char *name)
{
    const ws_text *own = &state->unlisted->own_included;
    for (const char *header = NULL; (header = ws_next_word(own, header));)
        if (strcmp(header, name) == 0)
            return;
    state->snapshot->is_partial |= state->source->path || state->source->include_dir_count;
}

static ws_status search(walk *state, const ws_directive *directive)
{
    const ws_kernel_source *source = state->source;
    bool found = false;
    if (is_in_memory(source, directive->name) && !directive->is_next)
        return WS_OK;
    if (directive->name[0] == '/')
        return probe(state, folder_named(""), directive, &found);

    if (directive->is_quoted && state->includer_is_file)
        WS_TRY(probe(state, folder_of(state->includer), directive, &found));
    else if (directive->is_quoted)
        WS_TRY(probe_and_go_on(state, folder_of(state->includer), directive));
    if (found && !directive->is_next)
        return WS_OK;

    if (source->path)
        WS_TRY(probe_and_go_on(state, folder_of(source->path), directive));
    for (size_t at = 0; at < state->option_folders.count; at++)
        WS_TRY(probe_and_go_on(state, folder_named(state->option_folders.items[at]), directive));
    for (size_t at = 0; at < source->include_dir_count && (!found || directive->is_next); at++)
        WS_TRY(probe(state, folder_named(source->include_dirs[at]), directive, &found));
    if (!found && !directive->is_test && state->unlisted)
        note_absence(state, directive->name);
    return WS_OK;
}

static ws_status on_directive(void *context, const ws_directive *directive)
{
    walk *state = context;
    if (directive->name)
        return search(state, directive);

    if (state->visit)
        state->visit(state->context, NULL, state->includer);
    state->hides_test |= directive->is_test;
    state->snapshot->is_partial |= !directive->is_test && !state->compiled;

    const ws_string_array *hiders = &state->hiders;
    if (hiders->count && hiders->items[hiders->count - 1] == state->includer)
        return WS_OK;
    return ws_array_push(&state->hiders, state->includer);
}

static ws_status scan(walk *state, const char *includer, bool is_file, const char *text,
                      size_t size)
{
    state->includer = includer;
    state->includer_is_file = is_file;
    return ws_scan_directives(text, size, on_directive, state);
}

/* Headers that include each other through ".." have endless paths, but are scanned once. */
static ws_status claim(walk *state, const ws_sighting *file, bool *is_new)
{
    char parent[PATH_MAX];
    struct stat facts = {0};
    if (join(parent, folder_of(file->path), "."))
        ws_look_at(parent, &facts);

    uint64_t numbers[] = {file->facts.st_dev, file->facts.st_ino, facts.st_dev, facts.st_ino};
    uint64_t key = ws_hash(numbers, sizeof numbers);
    *is_new = state->compiled || ws_map_get(&state->scanned, key) == WS_MAP_ABSENT;
    return *is_new ? ws_map_add(&state->scanned, key, 0) : WS_OK;
}

static ws_status read_and_scan(walk *state, size_t index)
{
    ws_sighting *file = sighting_at(state, index);
    ws_text content = {0};
    ws_status status =
        file->seen == WS_SEEN_FILE ? ws_file_read(file->path, &content) : WS_IO_ERROR;
    bool is_new = false;
    if (status == WS_OK) {
        file->seen = WS_SEEN_CONTENT;
        file->digest = ws_key_of(content.items, content.count);
        status = claim(state, file, &is_new);
    } else if (status != WS_NO_MEMORY) {
        /* Nothing can vouch for a file that the compiler read and that cannot be read now. */
        state->snapshot->is_partial |= state->compiled != NULL;
        status = WS_OK;
    }

    if (status == WS_OK && is_new)
        status = scan(state, file->path, true, content.items, content.count);
    ws_text_free(&content);
    return status;
}

static ws_status scan_options(walk *state)
{
    static const char *const folder_flags[] = {"-isystem", "-iquote", "-idirafter", NULL};
    static const char *const header_flags[] = {"-include", "--pre-include", "-imacros", NULL};
    static const char *const opaque_flags[] = {"@", "-use-pch", "--use-pch", NULL};
    const ws_kernel_source *source = state->source;

    for (size_t at = 0; at < source->option_count; at++) {
        const char *path = ws_option_value(source, &at, folder_flags);
        if (path)
            WS_TRY(ws_array_push(&state->option_folders, path));
        else if (ws_option_value(source, &at, opaque_flags))
            state->snapshot->is_partial = true;
    }

    for (size_t at = 0; at < source->option_count; at++) {
        ws_directive directive = {ws_option_value(source, &at, header_flags), .is_quoted = true};
        const char *word = source->options[at];
        WS_TRY(scan(state, "", false, word, strlen(word)));
        if (directive.name)
            WS_TRY(search(state, &directive));
    }
    return WS_OK;
}

static ws_status scan_source(walk *state)
{
    const ws_kernel_source *source = state->source;
    WS_TRY(scan_options(state));
    for (size_t at = 0; at < source->define_count; at++)
        WS_TRY(scan(state, "", false, source->defines[at], strlen(source->defines[at])));

    WS_TRY(scan(state, source->path ? source->path : source->name, source->path != NULL,
                source->code, source->code_size));
    for (size_t at = 0; at < source->header_count; at++) {
        const ws_header *header = &source->headers[at];
        WS_TRY(scan(state, header->name, false, header->text, strlen(header->text)));
    }
    return WS_OK;
}

static bool leads_to(folder parent, const char *name, const struct stat *file)
{
    char path[PATH_MAX];
    struct stat facts;
    return join(path, parent, name) && ws_look_at(path, &facts) == WS_SEEN_FILE &&
           facts.st_dev == file->st_dev && facts.st_ino == file->st_ino;
}

static bool is_name_of(const walk *state, const char *name, const struct stat *file)
{
    const ws_kernel_source *source = state->source;
    bool is_name = source->path && leads_to(folder_of(source->path), name, file);
    for (size_t at = 0; at < source->include_dir_count && !is_name; at++)
        is_name = leads_to(folder_named(source->include_dirs[at]), name, file);
    for (size_t at = 0; at < state->option_folders.count && !is_name; at++)
        is_name = leads_to(folder_named(state->option_folders.items[at]), name, file);
    return is_name;
}

/* The compiler read this file, perhaps by a name that no scan saw: a macro's, or one in the
 * compiler's own headers. That name is an ending of its path, so each that fits is searched for. */
static ws_status search_for_hidden_name(walk *state, size_t index)
{
    ws_sighting file = *sighting_at(state, index);
    state->includer_is_file = false;
    for (const char *name = file.path; name; name = strchr(name, '/')) {
        name += strspn(name, "/");
        if (!is_name_of(state, name, &file.facts))
            continue;

        for (size_t hider = 0; hider < state->hiders.count; hider++) {
            state->includer = state->hiders.items[hider];
            WS_TRY(search(state, &(ws_directive){name, .is_quoted = true}));
        }
        WS_TRY(search(state, &(ws_directive){.name = name}));
    }
    return WS_OK;
}

/* A library has hundreds of headers below one name, and that name's absence covers them all. */
static ws_status probe_for_own_header(walk *state, folder parent, const char *name)
{
    char path[PATH_MAX];
    size_t index;
    if (!join(path, parent, name))
        return WS_OK;

    char *slash = strchr(path + strlen(path) - strlen(name), '/');
    if (slash) {
        *slash = '\0';
        WS_TRY(ws_snapshot_look(state->snapshot, path, &index));
        if (sighting_at(state, index)->seen != WS_SEEN_FOLDER)
            return WS_OK;
        *slash = '/';
    }
    return ws_snapshot_look(state->snapshot, path, &index);
}

static ws_status cover_hidden_names(walk *state)
{
    const ws_kernel_source *source = state->source;
    const ws_text *own = &state->compiled->own_included;
    for (size_t at = 0; at < state->queue.count && (state->hiders.count || own->count); at++)
        WS_TRY(search_for_hidden_name(state, state->queue.items[at]));

    for (const char *name = NULL; (name = ws_next_word(own, name));) {
        if (source->path)
            WS_TRY(probe_for_own_header(state, folder_of(source->path), name));
        for (size_t each = 0; each < source->include_dir_count; each++)
            WS_TRY(probe_for_own_header(state, folder_named(source->include_dirs[each]), name));
        for (size_t each = 0; each < state->hiders.count; each++)
            WS_TRY(probe_for_own_header(state, folder_of(state->hiders.items[each]), name));
    }
    return WS_OK;
}

static ws_status add_names_beside(walk *state, const char *includer)
{
    char path[PATH_MAX];
    return join(path, folder_of(includer), ".") ? ws_snapshot_add_names(state->snapshot, path)
                                                : WS_OK;
}

/* No compiler tells which name a macro gave to __has_include, so every name counts. That macro may
 * be used in any file that was read. */
static ws_status cover_hidden_tests(walk *state)
{
    const ws_kernel_source *source = state->source;
    WS_TRY(add_names_beside(state, source->path ? source->path : source->name));
    for (size_t at = 0; at < state->queue.count; at++)
        WS_TRY(add_names_beside(state, sighting_at(state, state->queue.items[at])->path));
    for (size_t at = 0; at < source->include_dir_count; at++)
        WS_TRY(ws_snapshot_add_names(state->snapshot, source->include_dirs[at]));
    for (size_t at = 0; at < state->option_folders.count; at++)
        WS_TRY(ws_snapshot_add_names(state->snapshot, state->option_folders.items[at]));
    return WS_OK;
}

static ws_status walk_all(walk *state)
{
    const ws_text *read = state->compiled ? &state->compiled->included : &(ws_text){0};
    for (const char *path = NULL; (path = ws_next_word(read, path));) {
        size_t index;
        WS_TRY(ws_snapshot_look(state->snapshot, path, &index));
        WS_TRY(enqueue(state, index));
    }

    WS_TRY(scan_source(state));
    for (size_t at = 0; at < state->queue.count; at++)
        WS_TRY(read_and_scan(state, state->queue.items[at]));

    if (state->compiled) {
        WS_TRY(cover_hidden_names(state));
        WS_TRY(ws_snapshot_add_twins(state->snapshot));
    }
    return state->hides_test && !state->visit ? cover_hidden_tests(state) : WS_OK;
}

static ws_status run(walk *state)
{
    if (!ws_language_facts_of(state->source->language)->has_includes)
        return WS_OK;

    ws_status status = walk_all(state);
    ws_array_free(&state->queue);
    ws_map_free(&state->scanned);
    ws_array_free(&state->option_folders);
    ws_array_free(&state->hiders);
    return status;
}

ws_status ws_snapshot_take(ws_snapshot *snapshot, const ws_kernel_source *source,
                           const ws_compile_result *compiled)
{
    walk state = {.snapshot = snapshot, .source = source};
    state.compiled = compiled && compiled->lists_included ? compiled : NULL;
    state.unlisted = state.compiled ? NULL : compiled;
    return run(&state);
}

ws_status ws_kernel_source_list_headers(const ws_kernel_source *source, ws_header_visitor visit,
                                        void *context)
{
    WS_REQUIRE(source);
    WS_REQUIRE(visit);
    ws_request request;
    ws_snapshot snapshot = {0};
    walk state = {&snapshot, &request.source, .visit = visit, .context = context};

    ws_status status = ws_request_read(&request, source);
    if (status == WS_OK)
        status = run(&state);
    ws_snapshot_free(&snapshot);
    ws_request_free(&request);
    return status;
}
