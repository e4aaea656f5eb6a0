#include "backend/host.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { TILE_BYTES = 256 };

static void destroy_failure(ws_object *object)
{
    ws_free(object);
}

ws_failure *ws_failure_create(ws_status status, const char *kernel, const char *message)
{
    static ws_failure unexplained = {
        {1, NULL}, WS_DEVICE_ERROR, "queued work failed, and no memory was left to say why"};
    static ws_failure starved = {{1, NULL}, WS_NO_MEMORY, "queued work ran out of memory"};

    size_t size = strlen(message) + (kernel ? strlen(kernel) : 0) + sizeof "kernel  failed: ";
    ws_failure *failure = ws_allocate(1, sizeof *failure + size);
    if (!failure)
        return ws_object_retain(status == WS_NO_MEMORY ? &starved : &unexplained);

    char *text = (char *)(failure + 1);
    if (kernel)
        snprintf(text, size, "kernel %s failed: %s", kernel, message);
    else
        snprintf(text, size, "%s", message);
    ws_object_init(&failure->object, destroy_failure);
    failure->status = status;
    failure->message = text;
    return failure;
}

ws_status ws_failure_report(const ws_failure *failure)
{
    return failure ? ws_fail(failure->status, "%s", failure->message) : WS_OK;
}

ws_status ws_seconds_between(ws_moment start, ws_moment end, double *seconds)
{
    if (!start.is_recorded || !end.is_recorded)
        return ws_fail(WS_INVALID, "the %s event has never been recorded",
                       start.is_recorded ? "end" : "start");
    if (!start.is_reached || !end.is_reached)
        return ws_fail(WS_NOT_READY, "an event was recorded again while it was being timed");

    *seconds = end.time >= start.time ? ws_seconds(end.time - start.time)
                                      : -ws_seconds(start.time - end.time);
    return WS_OK;
}

void ws_fill_memory(char *target, size_t size, const unsigned char *pattern, size_t pattern_size)
{
    if (memcmp(pattern, pattern + 1, pattern_size - 1) == 0) {
        memset(target, pattern[0], size);
        return;
    }

    unsigned char tile[TILE_BYTES];
    for (size_t at = 0; at < sizeof tile; at++)
        tile[at] = pattern[at & (pattern_size - 1)];
    for (; size >= sizeof tile; size -= sizeof tile, target += sizeof tile)
        memcpy(target, tile, sizeof tile);
    memcpy(target, tile, size);
}
