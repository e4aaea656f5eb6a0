#include "base/sized.h"

#include <string.h>

#include "base/memory.h"

/* No struct comes near this, so a larger size is a field that was never set. */
enum { LARGEST_STRUCT = 4096 };

static ws_status size_of(const void *theirs, const char *name, size_t *size)
{
    memcpy(size, theirs, sizeof *size);
    /* Every struct has a second field, so the size of a pointer to one is refused too. */
    if (*size <= sizeof *size || *size > LARGEST_STRUCT)
        return ws_fail(WS_INVALID, "%s->struct_size is %zu; set it to sizeof the struct", name,
                       *size);
    return WS_OK;
}

ws_status ws_sized_read_bytes(void *ours, size_t size, const void *theirs, const char *name)
{
    memset(ours, 0, size);
    if (theirs) {
        size_t given;
        WS_TRY(size_of(theirs, name, &given));
        for (size_t at = size; at < given; at++)
            if (((const char *)theirs)[at])
                return ws_fail(WS_UNSUPPORTED, "%s sets a field that warmstart %s does not have",
                               name, ws_version());
        memcpy(ours, theirs, WS_MIN(size, given));
    }
    memcpy(ours, &size, sizeof size);
    return WS_OK;
}

ws_status ws_sized_write_bytes(void *theirs, const void *ours, size_t size, const char *name)
{
    size_t given;
    WS_TRY(size_of(theirs, name, &given));
    memset(theirs, 0, given);
    memcpy(theirs, ours, WS_MIN(size, given));
    memcpy(theirs, &given, sizeof given);
    return WS_OK;
}
