/* The growable array. All zero is an empty one. The macros evaluate `array` more than once. */
#ifndef WS_BASE_ARRAY_H
#define WS_BASE_ARRAY_H

#include "base/memory.h"
#include "base/status.h"

#define WS_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

typedef WS_ARRAY(uint32_t) ws_u32_array;

/* `items` is the address of the array's pointer. */
ws_status ws_array_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t size);

/* Makes room for `extra` more items. */
#define ws_array_reserve(array, extra)                                                             \
    ((extra) <= (array)->capacity - (array)->count                                                 \
         ? WS_OK                                                                                   \
         : ws_array_grow(&(array)->items, &(array)->capacity, (array)->count, (extra),             \
                         sizeof(__typeof__(*(array)->items))))

#define ws_array_push(array, ...)                                                                  \
    (ws_array_reserve(array, 1) == WS_OK                                                           \
         ? ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, WS_OK)               \
         : WS_NO_MEMORY)

#define ws_array_free(array)                                                                       \
    (ws_free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#endif
