#include "base/map.h"

#include "base/hash.h"
#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

static size_t home(const ws_map *map, uint64_t key)
{
    return (size_t)ws_mix(key) & (map->capacity - 1);
}

static size_t next(const ws_map *map, size_t at)
{
    return (at + 1) & (map->capacity - 1);
}

static void place(ws_map *map, ws_map_entry entry)
{
    size_t at = home(map, entry.key);
    while (map->entries[at].successor)
        at = next(map, at);
    map->entries[at] = entry;
    map->count++;
}

/* Linear probing stays short up to three quarters full. */
static size_t usable(size_t capacity)
{
    return capacity / 4 * 3;
}

ws_status ws_map_reserve(ws_map *map, size_t extra)
{
    if (extra <= usable(map->capacity) - map->count)
        return WS_OK;
    if (extra > SIZE_MAX / 4 - map->count)
        return ws_fail(WS_NO_MEMORY, "a map cannot hold %zu more entries", extra);

    ws_map grown = {.capacity = WS_MAX(map->capacity, FIRST_CAPACITY)};
    while (usable(grown.capacity) < map->count + extra)
        grown.capacity *= 2;
    grown.entries = ws_allocate(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return WS_NO_MEMORY;

    for (size_t at = 0; at < map->capacity; at++)
        if (map->entries[at].successor)
            place(&grown, map->entries[at]);
    ws_free(map->entries);
    *map = grown;
    return WS_OK;
}

ws_status ws_map_add(ws_map *map, uint64_t key, uint64_t value)
{
    WS_TRY(ws_map_reserve(map, 1));
    place(map, (ws_map_entry){key, value + 1});
    return WS_OK;
}

uint64_t ws_map_find(const ws_map *map, uint64_t key, ws_map_match match, const void *context)
{
    if (map->count == 0)
        return WS_MAP_ABSENT;

    for (size_t at = home(map, key); map->entries[at].successor; at = next(map, at)) {
        uint64_t value = map->entries[at].successor - 1;
        if (map->entries[at].key == key && (!match || match(context, value)))
            return value;
    }
    return WS_MAP_ABSENT;
}

/* Moves later entries back over the hole, so that no search stops short of its entry. */
static void close_hole(ws_map *map, size_t hole)
{
    size_t mask = map->capacity - 1;
    for (size_t at = next(map, hole); map->entries[at].successor; at = next(map, at)) {
        if (((at - home(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (ws_map_entry){0};
    map->count--;
}

void ws_map_remove(ws_map *map, uint64_t key, uint64_t value)
{
    if (map->count == 0)
        return;

    for (size_t at = home(map, key); map->entries[at].successor; at = next(map, at)) {
        if (map->entries[at].key == key && map->entries[at].successor == value + 1) {
            close_hole(map, at);
            return;
        }
    }
}

void ws_map_free(ws_map *map)
{
    ws_free(map->entries);
    *map = (ws_map){0};
}
