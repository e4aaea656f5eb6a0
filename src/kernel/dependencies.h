/* What a compile saw of the file system, kept so that it can be compared with what is there now.
 *
 * A list of dependencies is a run of: one byte of ws_seen, a digest of 16, and a path with its NUL.
 */
#ifndef WS_KERNEL_DEPENDENCIES_H
#define WS_KERNEL_DEPENDENCIES_H

#include <sys/stat.h>
#include <warmstart/kernel.h>

#include "base/text.h"

/* Stored. */
typedef enum ws_seen {
    WS_SEEN_NOTHING = 0, /* A file here would have been found, or would have hidden another. */
    WS_SEEN_FOLDER = 1,  /* Or anything else that is not a plain file. */
    WS_SEEN_FILE = 2,    /* It was not read. */
    WS_SEEN_CONTENT = 3,
    WS_SEEN_NAMES = 4 /* Of all the files in and below a folder. */
} ws_seen;

/* Why a cache missed. */
typedef struct ws_reason {
    ws_miss kind;
    char text[sizeof((ws_load_report *)0)->reason];
} ws_reason;

void ws_reason_set(ws_reason *reason, ws_miss kind, const char *format, ...) WS_PRINTF(3, 4);

/* One of the first three. */
ws_seen ws_look_at(const char *path, struct stat *facts);

/* WS_OVER_LIMIT for a folder that holds too many files to list at every lookup. */
ws_status ws_digest_names(const char *folder, ws_key *digest);

ws_status ws_dependencies_add(ws_text *list, ws_seen seen, ws_key digest, const char *path);
bool ws_dependencies_are_well_formed(const char *list, size_t size);

/* Whether the compile read a file with this digest. */
bool ws_dependencies_have_content(const char *list, size_t size, ws_key digest);

/* Whether the file system is still as the list says. If not, sets `reason`. */
bool ws_dependencies_hold(const char *list, size_t size, ws_reason *reason);

#endif
