/* The store: a folder of blobs, found by key, that many processes can share.
 *
 * An entry appears whole or not at all, and its checksum is verified at every read. When the folder
 * outgrows its limit, the entries used least recently go. Compiled kernels live here, and so can
 * anything else that is slow to make:
 *
 *     if (ws_store_get(store, key, &data, &size) != WS_OK) {
 *         ws_store_lock_key(store, key, timeout, &lock);    // Wait for whoever is making it,
 *         if (ws_store_get(store, key, &data, &size) != WS_OK)
 *             make_and_put(store, key);                     // or make it for them.
 *         ws_store_unlock(lock);
 *     }
 *
 * Entries may be code, so a folder or a file that another user can write to is refused.
 */
#ifndef WARMSTART_STORE_H
#define WARMSTART_STORE_H

#include <warmstart/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_store ws_store;
typedef struct ws_store_lock ws_store_lock;

/* Bits of ws_store_options.flags. */
enum {
    WS_STORE_READ_ONLY = 1 << 0, /* Nothing in the folder is changed, and entries do not age. */
    WS_STORE_PUBLIC = 1 << 1     /* Other users may read what is written, if the umask allows. */
};

typedef struct ws_store_options {
    size_t struct_size;
    /* Default: $WARMSTART_CACHE_DIR, or else `warmstart` in $XDG_CACHE_HOME or in ~/.cache. */
    const char *path;
    /* Default: $WARMSTART_CACHE_MAX_BYTES, or else 1 GiB. UINT64_MAX for no limit. */
    uint64_t max_bytes;
    /* Nanoseconds that an unused entry is kept, or WS_FOREVER. Default: 30 days. */
    uint64_t max_age;
    uint32_t flags;
} ws_store_options;

/* Creates nothing: the folder is made by the first write. WS_IO_ERROR if it is not trusted. */
WS_API ws_status ws_store_open(const ws_store_options *options, ws_store **store);

WS_API ws_store *ws_store_retain(ws_store *store);
WS_API void ws_store_release(ws_store *store);

/* The folder, as an absolute path that is borrowed from the store. */
WS_API const char *ws_store_path(const ws_store *store);

/* Reads an entry and marks it as used. Give `data`, which is aligned to 64, to ws_store_free.
 * WS_NOT_FOUND if there is none and WS_BAD_INPUT if it is damaged; treat any failure as a miss. */
WS_API ws_status ws_store_get(ws_store *store, ws_key key, void **data, size_t *size);
WS_API void ws_store_free(void *data);

/* Adds or replaces an entry. `label`, which may be NULL, describes it in listings, and is cut at
 * 255 bytes. WS_OVER_LIMIT if this entry alone is past the store's limit. */
WS_API ws_status ws_store_put(ws_store *store, ws_key key, const char *label, const void *data,
                              size_t size);

/* WS_NOT_FOUND if there is no such entry. */
WS_API ws_status ws_store_remove(ws_store *store, ws_key key);

/* Waits until no other thread or process holds this key's lock, and takes it. A holder's death
 * frees it, and a forked child holds none of its parent's. The lock only saves duplicate work:
 * every call is safe without it. WS_TIMED_OUT after `timeout` nanoseconds. */
WS_API ws_status ws_store_lock_key(ws_store *store, ws_key key, uint64_t timeout,
                                   ws_store_lock **lock);

/* Accepts NULL. */
WS_API void ws_store_unlock(ws_store_lock *lock);

/* The library may add fields at the end. */
typedef struct ws_store_entry {
    ws_key key;
    const char *label;
    uint64_t bytes; /* Of its file. */
    uint64_t used;  /* When it was last read or written, in nanoseconds since 1970. */
} ws_store_entry;

/* `entry` is valid during the call, which may use the store. Return false to stop. */
typedef bool (*ws_store_visitor)(void *context, const ws_store_entry *entry);

/* Visits the entries whose keys start with the `prefix_size` bytes at `prefix`, the most recently
 * used first. A size of 0 visits all. Listing neither verifies an entry nor counts as a use. */
WS_API ws_status ws_store_list(ws_store *store, const void *prefix, size_t prefix_size,
                               ws_store_visitor visit, void *context);

typedef struct ws_store_stats {
    size_t struct_size;
    uint64_t entries; /* These two describe the folder as the call leaves it. */
    uint64_t bytes;
    uint64_t max_bytes;
    uint64_t damaged_entries; /* These three describe what the call itself found or did. */
    uint64_t removed_entries;
    uint64_t removed_bytes;
} ws_store_stats;

/* Each of these four walks the whole folder. They remove only files that a store wrote, whatever
 * else the folder holds. For the last three, `stats` may be NULL. */
WS_API ws_status ws_store_get_stats(ws_store *store, ws_store_stats *stats);

/* Reads every entry, and removes the damaged ones unless the store is read-only. */
WS_API ws_status ws_store_verify(ws_store *store, ws_store_stats *stats);

/* Removes what is too old or past the byte limit, and what killed writers left. Writes do this by
 * themselves when it is due. */
WS_API ws_status ws_store_prune(ws_store *store, ws_store_stats *stats);

/* Removes every entry. */
WS_API ws_status ws_store_clear(ws_store *store, ws_store_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
