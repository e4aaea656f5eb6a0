#include "base/array.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

ws_status ws_array_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t size)
{
    if (extra > SIZE_MAX / 2 - count)
        return ws_fail(WS_NO_MEMORY, "an array cannot hold %zu more items", extra);

    size_t wanted = WS_MAX(count + extra, WS_MAX(2 * *capacity, FIRST_CAPACITY));
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = ws_reallocate(memory, wanted, size);
    if (!memory)
        return WS_NO_MEMORY;

    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return WS_OK;
}
