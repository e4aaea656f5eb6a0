#include "kernel/dependencies.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

enum { PATH_OFFSET = 1 + sizeof(ws_key), MAX_LISTED_FILES = 10000 };

void ws_reason_set(ws_reason *reason, ws_miss kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    reason->kind = kind;
}

ws_seen ws_look_at(const char *path, struct stat *facts)
{
    if (stat(path, facts) != 0)
        return WS_SEEN_NOTHING;
    return S_ISREG(facts->st_mode) ? WS_SEEN_FILE : WS_SEEN_FOLDER;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* These change all the time and hold no headers: version control's folders, and caches. */
static bool is_busy_folder(const FTSENT *entry)
{
    char tag[PATH_MAX];
    return entry->fts_info == FTS_D && entry->fts_level > 0 &&
           (strcmp(entry->fts_name, ".git") == 0 ||
            (snprintf(tag, sizeof tag, "%s/CACHEDIR.TAG", entry->fts_path) < PATH_MAX &&
             access(tag, F_OK) == 0));
}

ws_status ws_digest_names(const char *folder, ws_key *digest)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return ws_fail(WS_NO_MEMORY, "out of host memory to list %s", folder);

    *digest = (ws_key){0};
    size_t count = 0;
    for (FTSENT *entry; count <= MAX_LISTED_FILES && (entry = fts_read(walk)); count++) {
        if (is_busy_folder(entry))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            ws_key_add(digest, entry->fts_path, entry->fts_pathlen);
    }
    fts_close(walk);

    if (count > MAX_LISTED_FILES)
        return ws_fail(WS_OVER_LIMIT, "%s holds more than %d files", folder, MAX_LISTED_FILES);
    return WS_OK;
}

ws_status ws_dependencies_add(ws_text *list, ws_seen seen, ws_key digest, const char *path)
{
    uint8_t kind = (uint8_t)seen;
    ws_text_append(list, &kind, sizeof kind);
    ws_text_append(list, &digest, sizeof digest);
    return ws_text_append(list, path, strlen(path) + 1);
}

bool ws_dependencies_are_well_formed(const char *list, size_t size)
{
    for (size_t at = 0; at < size;) {
        if (size - at <= PATH_OFFSET || (uint8_t)list[at] > WS_SEEN_NAMES)
            return false;
        const char *end = memchr(list + at + PATH_OFFSET, '\0', size - at - PATH_OFFSET);
        if (!end)
            return false;
        at = (size_t)(end - list) + 1;
    }
    return true;
}

bool ws_dependencies_have_content(const char *list, size_t size, ws_key digest)
{
    for (size_t at = 0; at < size; at += PATH_OFFSET + strlen(list + at + PATH_OFFSET) + 1)
        if (list[at] == WS_SEEN_CONTENT && memcmp(list + at + 1, &digest, sizeof digest) == 0)
            return true;
    return false;
}

static bool has_content(const char *path, ws_key digest)
{
    ws_text content = {0};
    bool same = ws_file_read(path, &content) == WS_OK &&
                ws_key_equal(digest, ws_key_of(content.items, content.count));
    ws_text_free(&content);
    return same;
}

/* What became of the file, or NULL if nothing did. Its size and time prove nothing, so it is read.
 */
static const char *change_in(const char *path, ws_seen seen, ws_key digest)
{
    struct stat facts;
    ws_seen now = ws_look_at(path, &facts);
    if (now == WS_SEEN_NOTHING && !ws_file_is_absent(errno) && errno != EACCES && errno != ELOOP)
        return "cannot be looked for";
    if (now != (seen == WS_SEEN_CONTENT ? WS_SEEN_FILE : seen))
        return now == WS_SEEN_NOTHING ? "was removed" : "appeared";
    return seen == WS_SEEN_CONTENT && !has_content(path, digest) ? "changed" : NULL;
}

static bool holds(const char *path, ws_seen seen, ws_key digest, ws_reason *reason)
{
    if (seen == WS_SEEN_NAMES) {
        ws_key now;
        if (ws_digest_names(path, &now) == WS_OK && ws_key_equal(now, digest))
            return true;
        ws_reason_set(reason, WS_MISS_HEADER, "files came or went in %s, where __has_include looks",
                      path);
        return false;
    }

    const char *change = change_in(path, seen, digest);
    const char *slash = strrchr(path, '/');
    if (change && slash)
        ws_reason_set(reason, WS_MISS_HEADER, "header %s %s in %.*s", slash + 1, change,
                      (int)(slash - path), path);
    else if (change)
        ws_reason_set(reason, WS_MISS_HEADER, "header %s %s", path, change);
    return !change;
}

bool ws_dependencies_hold(const char *list, size_t size, ws_reason *reason)
{
    for (size_t at = 0; at < size;) {
        ws_key digest;
        memcpy(&digest, list + at + 1, sizeof digest);
        const char *path = list + at + PATH_OFFSET;
        if (!holds(path, (ws_seen)list[at], digest, reason))
            return false;
        at += PATH_OFFSET + strlen(path) + 1;
    }
    return true;
}
