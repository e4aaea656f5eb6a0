/* What a ws_future is. Its state is guarded by ws_futures_monitor. */
#ifndef WS_STREAM_FUTURE_H
#define WS_STREAM_FUTURE_H

#include <warmstart/future.h>

#include "stream/monitor.h"
#include "stream/wait.h"

typedef enum ws_future_phase {
    WS_FUTURE_RUNNING,   /* A thread is calling tasks, which a cancelled wait must outlast. */
    WS_FUTURE_NOTIFYING, /* Its callback has yet to return. */
    WS_FUTURE_FENCED,    /* Only the fence is left, and whoever waits polls it. */
    WS_FUTURE_ENDED
} ws_future_phase;

struct ws_future {
    ws_object object;
    ws_device *device;
    void *fence; /* NULL if the device had already failed. */

    ws_future_phase phase;
    ws_link link; /* Among those that depend on a thread of the library's. */
    bool cancelled;
    ws_status status; /* The first failure. */
    char *message;
};

/* The future is in no phase that depends on a thread until ws_future_enter says so. */
ws_status ws_future_create(ws_device *device, ws_future **future);

/* Puts the future's fence at the stream's end. A device that has failed cannot take one, and its
 * failure becomes the future's. Call it without the lock. */
ws_status ws_future_fence(ws_future *future, ws_stream *stream);

bool ws_future_is_cancelled(ws_future *future);

/* Calls a function of the program's from a thread of the library's. */
void ws_future_call(ws_future *future, void (*function)(void *context), void *context);

/* Gives the future's status and sets its message. Call it with the lock, or as the one thread that
 * can still change them. */
ws_status ws_future_report(const ws_future *future);

/* The rest need the lock. */

void ws_future_enter(ws_future *future, ws_future_phase phase);

/* Keeps `status`, with this thread's message, if it is the first failure. */
void ws_future_note(ws_future *future, ws_status status);

/* Whether the fence has been reached; notes its failure. Gives the lock up meanwhile. */
bool ws_future_poll(ws_future *future);

#endif
