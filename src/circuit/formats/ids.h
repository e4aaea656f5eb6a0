/* From the ids in a file to indices. Memory follows the number of ids, not their size: small ids
 * index an array, and the rest go to a map. All zero is an empty table. */
#ifndef WS_FORMATS_IDS_H
#define WS_FORMATS_IDS_H

#include "base/array.h"
#include "base/map.h"

#define WS_NO_INDEX UINT32_MAX

typedef struct ws_ids {
    ws_u32_array dense;
    ws_map sparse;
    size_t count;
} ws_ids;

/* The id must be new. */
ws_status ws_ids_add(ws_ids *ids, int64_t id, uint32_t index);

static inline uint32_t ws_ids_get(const ws_ids *ids, int64_t id)
{
    const uint32_t *dense = ids->dense.items;
    if (dense && (uint64_t)id < ids->dense.count && dense[id] != WS_NO_INDEX)
        return dense[id];
    if (ids->sparse.count == 0)
        return WS_NO_INDEX;

    uint64_t index = ws_map_get(&ids->sparse, (uint64_t)id);
    return index == WS_MAP_ABSENT ? WS_NO_INDEX : (uint32_t)index;
}

void ws_ids_free(ws_ids *ids);

#endif
