/* What Linux and macOS spell differently, or one of them lacks. */
#ifndef WS_BASE_PORTABLE_H
#define WS_BASE_PORTABLE_H

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* For one read or write. macOS refuses more than INT_MAX bytes, where Linux moves a part. */
#define WS_MAX_TRANSFER_BYTES ((size_t)1 << 30)

/* The clock of ws_now, up to a few milliseconds behind where that is quicker to read. */
#ifdef CLOCK_MONOTONIC_COARSE
#define WS_CLOCK_COARSE CLOCK_MONOTONIC_COARSE
#else
#define WS_CLOCK_COARSE CLOCK_MONOTONIC
#endif

static inline struct timespec ws_change_time(const struct stat *facts)
{
#ifdef __APPLE__
    return facts->st_ctimespec;
#else
    return facts->st_ctim;
#endif
}

static inline struct timespec ws_modification_time(const struct stat *facts)
{
#ifdef __APPLE__
    return facts->st_mtimespec;
#else
    return facts->st_mtim;
#endif
}

/* Converts to little-endian order, or back. */
static inline uint32_t ws_little_endian(uint32_t word)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap32(word);
}

/* The last `wanted` among `size` characters, or NULL. */
static inline const char *ws_find_last(const char *text, char wanted, size_t size)
{
#ifdef __linux__
    return memrchr(text, wanted, size);
#else
    while (size--)
        if (text[size] == wanted)
            return text + size;
    return NULL;
#endif
}

#endif
