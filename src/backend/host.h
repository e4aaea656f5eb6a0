/* What the back ends that order their streams on the host have in common. */
#ifndef WS_BACKEND_HOST_H
#define WS_BACKEND_HOST_H

#include "base/object.h"
#include "base/status.h"

/* Why queued work failed. Immutable, and shared by all that the failure reaches. */
typedef struct ws_failure {
    ws_object object;
    ws_status status;
    const char *message;
} ws_failure;

/* Never NULL. `kernel`, the name of the one that failed, may be. */
ws_failure *ws_failure_create(ws_status status, const char *kernel, const char *message);

/* Makes it this thread's error. WS_OK for NULL. */
ws_status ws_failure_report(const ws_failure *failure);

/* An event's latest record. */
typedef struct ws_moment {
    bool is_recorded;
    bool is_reached;
    uint64_t time; /* Nanoseconds. */
} ws_moment;

ws_status ws_seconds_between(ws_moment start, ws_moment end, double *seconds);

/* `pattern_size` is a power of two, and divides `size`. */
void ws_fill_memory(char *target, size_t size, const unsigned char *pattern, size_t pattern_size);

#endif
