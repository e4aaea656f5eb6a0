/* Host allocation. Each function that gives NULL has set the message for WS_NO_MEMORY. */
#ifndef WS_BASE_MEMORY_H
#define WS_BASE_MEMORY_H

#include <stddef.h>

#define WS_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed. A count of 0 still gives a pointer. */
void *ws_allocate(size_t count, size_t size);

/* Not zeroed. `alignment` is a power of two. */
void *ws_allocate_aligned(size_t size, size_t alignment);

/* The new part is not zeroed. On failure, `memory` is still valid. */
void *ws_reallocate(void *memory, size_t count, size_t size);

void *ws_copy_bytes(const void *data, size_t size);
char *ws_copy_string(const char *text);
void ws_free(void *memory);

static inline size_t ws_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t ws_round_up(size_t value, size_t multiple)
{
    return ws_divide_up(value, multiple) * multiple;
}

#endif
