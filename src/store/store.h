/* The inside of a store. Its files, where KEY is 32 hexadecimal digits and KE the first two:
 *
 *     store-1/usage                 the running total of bytes, so that a write need not walk
 *     store-1/KE/KEY.blob           an entry; its modification time is its last use
 *     store-1/KE/KEY.lock           exists while the key is locked
 *     store-1/KE/KEY.NUMBER.part    an entry being written, which its writer keeps locked
 */
#ifndef WS_STORE_STORE_H
#define WS_STORE_STORE_H

#include <limits.h>
#include <sys/stat.h>
#include <warmstart/store.h>

#include "base/array.h"
#include "base/list.h"
#include "base/object.h"

/* Another version of the format gets another folder, so two versions never meet. */
#define WS_STORE_FOLDER "store-1"

enum {
    WS_STORE_VERSION = 1,
    WS_STORE_LABEL_BYTES = 256, /* With the NUL. */
    WS_STORE_KEY_DIGITS = 2 * sizeof(ws_key),
    WS_STORE_NAME_ROOM = 96 /* More than any path adds to the store's own. */
};

struct ws_store {
    ws_object object;
    char *path;
    uint64_t max_bytes;
    uint64_t max_age;
    uint32_t flags;
};

/* folder.c: paths, and who may write to them. */

void ws_store_file_path(const ws_store *store, const char *name, char path[PATH_MAX]);
void ws_store_key_path(const ws_store *store, ws_key key, const char *ending, char path[PATH_MAX]);
ws_status ws_store_check_trust(const char *path, const struct stat *facts);
ws_status ws_store_check_folder(const ws_store *store);
ws_status ws_store_check_key_folders(const ws_store *store, ws_key key);
ws_status ws_store_check_writable(const ws_store *store);

/* Opens a file for writing with these extra flags, making it and its folders as needed. */
ws_status ws_store_create_file(const ws_store *store, const char *path, int flags, int *descriptor);

/* Nanoseconds since 1970. */
uint64_t ws_store_now(void);
uint64_t ws_store_last_use(const struct stat *facts);
bool ws_store_is_expired(const ws_store *store, uint64_t used);

/* held.c */

/* It must not move while it is open. */
typedef struct ws_held_file {
    ws_link link;
    int descriptor; /* -1 after a failure, once closed, and in a forked child. */
} ws_held_file;

/* As ws_store_create_file. */
ws_status ws_held_file_open(const ws_store *store, const char *path, int flags, ws_held_file *file);

/* Frees its lock too. Accepts a file that is not open. */
void ws_held_file_close(ws_held_file *file);

/* lock.c */

/* Opens and locks the file that `path` names. */
ws_status ws_store_lock_file(const ws_store *store, const char *path, uint64_t timeout,
                             ws_held_file *file);

/* Removes a lock or a partial entry, unless a live process holds it. */
void ws_store_remove_if_abandoned(const char *path);

/* entry.c */

/* Reads and checks an entry without using it. WS_BAD_INPUT if it is damaged. */
ws_status ws_store_check_entry(const ws_store *store, ws_key key);

/* "" if it cannot be read. */
void ws_store_read_label(const ws_store *store, ws_key key, char label[WS_STORE_LABEL_BYTES]);

/* survey.c */

typedef WS_ARRAY(ws_store_entry) ws_store_entries;

typedef struct ws_store_survey {
    const uint8_t *prefix;
    size_t prefix_size;
    bool tidy;                /* Remove abandoned files on the way. */
    ws_store_entries entries; /* Out: without labels, the most recently used first. */
    uint64_t bytes;           /* Out. */
} ws_store_survey;

/* The caller frees the entries, after a failure too. */
ws_status ws_store_take_survey(const ws_store *store, ws_store_survey *survey);

/* upkeep.c */

/* Renames a finished file into place, and prunes if that is due. */
ws_status ws_store_publish(const ws_store *store, const char *part, const char *path,
                           uint64_t bytes);

#endif
