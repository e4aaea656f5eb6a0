/* A snapshot's table of sightings, and the comparison of two. */
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/portable.h"
#include "kernel/headers.h"

/* How far a file's change time may lag the clock: a few ticks, or more where it has no fraction. */
#define TICK_SECONDS 0.05
#define COARSE_TICK_SECONDS 2.0

typedef struct wanted {
    const ws_snapshot *snapshot;
    const char *path;
    bool is_names;
} wanted;

static bool matches(const void *context, uint64_t index)
{
    const wanted *want = context;
    const ws_sighting *sighting = &want->snapshot->sightings.items[index];
    return (sighting->seen == WS_SEEN_NAMES) == want->is_names &&
           strcmp(sighting->path, want->path) == 0;
}

static uint64_t find(const ws_snapshot *snapshot, const char *path, bool is_names)
{
    wanted want = {snapshot, path, is_names};
    return ws_map_find(&snapshot->by_path, ws_hash(path, strlen(path)), matches, &want);
}

static ws_status add(ws_snapshot *snapshot, const char *path, ws_sighting sighting)
{
    WS_TRY(ws_array_reserve(&snapshot->sightings, 1));
    WS_TRY(ws_map_reserve(&snapshot->by_path, 1));
    sighting.path = ws_copy_string(path);
    if (!sighting.path)
        return WS_NO_MEMORY;

    snapshot->sightings.items[snapshot->sightings.count] = sighting;
    return ws_map_add(&snapshot->by_path, ws_hash(path, strlen(path)), snapshot->sightings.count++);
}

ws_status ws_snapshot_look(ws_snapshot *snapshot, const char *path, size_t *index)
{
    while (path[0] == '.' && path[1] == '/' && path[2] && path[2] != '/')
        path += 2;
    *index = find(snapshot, path, false);
    if (*index != WS_MAP_ABSENT)
        return WS_OK;

    ws_sighting sighting = {0};
    sighting.seen = ws_look_at(path, &sighting.facts);
    *index = snapshot->sightings.count;
    return add(snapshot, path, sighting);
}

ws_status ws_snapshot_add_names(ws_snapshot *snapshot, const char *folder)
{
    if (find(snapshot, folder, true) != WS_MAP_ABSENT)
        return WS_OK;

    ws_sighting sighting = {.seen = WS_SEEN_NAMES};
    ws_status status = ws_digest_names(folder, &sighting.digest);
    if (status == WS_OVER_LIMIT) {
        snapshot->is_partial = true;
        return WS_OK;
    }
    return status == WS_OK ? add(snapshot, folder, sighting) : status;
}

static bool has_read(const ws_snapshot *snapshot, off_t size, const ws_key *digest)
{
    for (size_t at = 0; at < snapshot->sightings.count; at++) {
        const ws_sighting *read = &snapshot->sightings.items[at];
        if (read->seen == WS_SEEN_CONTENT && read->facts.st_size == size &&
            (!digest || ws_key_equal(read->digest, *digest)))
            return true;
    }
    return false;
}

ws_status ws_snapshot_add_twins(ws_snapshot *snapshot)
{
    for (size_t at = 0; at < snapshot->sightings.count; at++) {
        ws_sighting *file = &snapshot->sightings.items[at];
        if (file->seen != WS_SEEN_FILE || !has_read(snapshot, file->facts.st_size, NULL))
            continue;

        ws_text content = {0};
        ws_status status = ws_file_read(file->path, &content);
        ws_key digest = ws_key_of(content.items, content.count);
        ws_text_free(&content);
        if (status == WS_NO_MEMORY)
            return status;
        if (status == WS_OK && has_read(snapshot, file->facts.st_size, &digest)) {
            file->seen = WS_SEEN_CONTENT;
            file->digest = digest;
        }
    }
    return WS_OK;
}

static bool is_file(const ws_sighting *sighting)
{
    return sighting->seen == WS_SEEN_FILE || sighting->seen == WS_SEEN_CONTENT;
}

static bool is_same_file(const ws_sighting *a, const ws_sighting *b)
{
    return is_file(a) && is_file(b) && a->facts.st_dev == b->facts.st_dev &&
           a->facts.st_ino == b->facts.st_ino;
}

/* A compiler may spell a path in its own way, so a file is also known by its number. */
static const ws_sighting *counterpart(const ws_snapshot *snapshot, const ws_sighting *sighting)
{
    uint64_t index = find(snapshot, sighting->path, sighting->seen == WS_SEEN_NAMES);
    if (index != WS_MAP_ABSENT)
        return &snapshot->sightings.items[index];
    for (size_t at = 0; at < snapshot->sightings.count; at++)
        if (is_same_file(&snapshot->sightings.items[at], sighting))
            return &snapshot->sightings.items[at];
    return NULL;
}

static bool changed_long_before(const struct stat *facts, struct timespec start)
{
    struct timespec change = ws_change_time(facts);
    double seconds =
        (double)(start.tv_sec - change.tv_sec) + 1e-9 * (double)(start.tv_nsec - change.tv_nsec);
    return seconds > (change.tv_nsec ? TICK_SECONDS : COARSE_TICK_SECONDS);
}

/* The change time, which no program can set, also shows an edit that was undone. */
static bool is_settled(const ws_sighting *before, const ws_sighting *after, struct timespec start)
{
    if (!before)
        return !is_file(after) || changed_long_before(&after->facts, start);
    if (!is_file(before) || !is_file(after))
        return before->seen == after->seen && ws_key_equal(before->digest, after->digest);
    if (after->seen != WS_SEEN_CONTENT)
        return true;

    return is_same_file(before, after) &&
           ws_change_time(&before->facts).tv_sec == ws_change_time(&after->facts).tv_sec &&
           ws_change_time(&before->facts).tv_nsec == ws_change_time(&after->facts).tv_nsec &&
           (before->seen == WS_SEEN_CONTENT ? ws_key_equal(before->digest, after->digest)
                                            : changed_long_before(&after->facts, start));
}

bool ws_snapshot_is_settled(const ws_snapshot *before, const ws_snapshot *after,
                            struct timespec start)
{
    for (size_t at = 0; at < after->sightings.count; at++) {
        const ws_sighting *sighting = &after->sightings.items[at];
        if (!is_settled(counterpart(before, sighting), sighting, start))
            return false;
    }
    return true;
}

ws_status ws_snapshot_list(const ws_snapshot *snapshot, ws_text *dependencies)
{
    for (size_t at = 0; at < snapshot->sightings.count; at++) {
        const ws_sighting *sighting = &snapshot->sightings.items[at];
        WS_TRY(ws_dependencies_add(dependencies, sighting->seen, sighting->digest, sighting->path));
    }
    return WS_OK;
}

void ws_snapshot_free(ws_snapshot *snapshot)
{
    for (size_t at = 0; at < snapshot->sightings.count; at++)
        ws_free(snapshot->sightings.items[at].path);
    ws_array_free(&snapshot->sightings);
    ws_map_free(&snapshot->by_path);
    snapshot->is_partial = false;
}
