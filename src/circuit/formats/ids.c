#include "circuit/formats/ids.h"

enum { DENSE_START = 1 << 12, DENSE_SLOTS_PER_ID = 4 };

ws_status ws_ids_add(ws_ids *ids, int64_t id, uint32_t index)
{
    uint64_t key = (uint64_t)id;
    ids->count++;
    if (key >= DENSE_START + DENSE_SLOTS_PER_ID * (uint64_t)ids->count)
        return ws_map_add(&ids->sparse, key, index);

    while (ids->dense.count <= key)
        WS_TRY(ws_array_push(&ids->dense, WS_NO_INDEX));
    ids->dense.items[key] = index;
    return WS_OK;
}

void ws_ids_free(ws_ids *ids)
{
    ws_array_free(&ids->dense);
    ws_map_free(&ids->sparse);
}
