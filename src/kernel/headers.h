/* Working out which files a source depends on: those that it reads, and the places where a new file
 * would change what it reads. */
#ifndef WS_KERNEL_HEADERS_H
#define WS_KERNEL_HEADERS_H

#include <warmstart/registry.h>

#include "backend/compiler.h"
#include "base/array.h"
#include "base/map.h"
#include "kernel/dependencies.h"

typedef struct ws_sighting {
    char *path;
    ws_seen seen;
    ws_key digest;
    struct stat facts;
    bool is_queued;
} ws_sighting;

/* All zero is an empty one. */
typedef struct ws_snapshot {
    WS_ARRAY(ws_sighting) sightings;
    ws_map by_path;
    bool is_partial; /* A macro or an option hides what is read, and no compiler has told. */
} ws_snapshot;

/* Without `compiled`, takes every header that the text names as read. With it, takes the compiler's
 * word for what was read. Free the snapshot after a failure too. */
ws_status ws_snapshot_take(ws_snapshot *snapshot, const ws_kernel_source *source,
                           const ws_compile_result *compiled);

/* Whether `after` is what a compile saw that began at `start`, on the real-time clock, just after
 * `before` was taken. If not, a file was edited while it ran. */
bool ws_snapshot_is_settled(const ws_snapshot *before, const ws_snapshot *after,
                            struct timespec start);

ws_status ws_snapshot_list(const ws_snapshot *snapshot, ws_text *dependencies);
void ws_snapshot_free(ws_snapshot *snapshot);

/* Gives the index of the path's sighting, and looks at the path if it has none yet. */
ws_status ws_snapshot_look(ws_snapshot *snapshot, const char *path, size_t *index);

/* After #pragma once, a compiler passes over a link to a header or a copy of it, and does not list
 * that. An edit would end the likeness, so this takes each such file as read. */
ws_status ws_snapshot_add_twins(ws_snapshot *snapshot);

/* Adds the names of all the files in and below a folder. */
ws_status ws_snapshot_add_names(ws_snapshot *snapshot, const char *folder);

#endif
