#ifndef WS_BASE_CLOCK_H
#define WS_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define WS_NANOSECONDS_PER_SECOND 1000000000ULL

/* Nanoseconds on a clock that never goes back. */
static inline uint64_t ws_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline double ws_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / (double)WS_NANOSECONDS_PER_SECOND;
}

#endif
