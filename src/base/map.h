/* The hash map, from 64-bit keys to 64-bit values. All zero is an empty one.
 *
 * For a longer key, store its hash as the key and a pointer or an index as the value. Entries may
 * then share a key, and a match function tells them apart. */
#ifndef WS_BASE_MAP_H
#define WS_BASE_MAP_H

#include "base/status.h"

/* The one value that cannot be stored. */
#define WS_MAP_ABSENT UINT64_MAX

typedef struct ws_map_entry {
    uint64_t key;
    uint64_t successor; /* The value plus one, so that zeroed memory is empty. */
} ws_map_entry;

typedef struct ws_map {
    ws_map_entry *entries;
    size_t count;
    size_t capacity; /* Zero or a power of two. */
} ws_map;

typedef bool (*ws_map_match)(const void *context, uint64_t value);

/* Makes room for `extra` more entries, so that adding them cannot fail. */
ws_status ws_map_reserve(ws_map *map, size_t extra);

/* Adds an entry, even if the key already has one. */
ws_status ws_map_add(ws_map *map, uint64_t key, uint64_t value);

/* The value of an entry with this key that `match` accepts, or WS_MAP_ABSENT. NULL accepts any. */
uint64_t ws_map_find(const ws_map *map, uint64_t key, ws_map_match match, const void *context);

static inline uint64_t ws_map_get(const ws_map *map, uint64_t key)
{
    return ws_map_find(map, key, NULL, NULL);
}

/* Removes the entry with this key and value, if there is one. */
void ws_map_remove(ws_map *map, uint64_t key, uint64_t value);

void ws_map_free(ws_map *map);

#endif
