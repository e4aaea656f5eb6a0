/* The thread that releases what ended work used, when no call of the program's does so first. It
 * makes no driver call until some object is kept alive by queued work alone. */
#ifndef WS_DEVICE_COLLECTOR_H
#define WS_DEVICE_COLLECTOR_H

#include "backend/backend.h"

/* Says that there is something to watch. Mostly one load; never calls a back end. */
void ws_collector_wake(void);

/* A reference to be given up where no back end may be called, such as in a driver's callback. */
typedef struct ws_parcel {
    struct ws_parcel *next;
    ws_object *object;
} ws_parcel;

/* Takes a ws_parcel from ws_allocate, and soon releases its object and frees it. */
void ws_collector_drop(void *parcel);

/* Releases the dropped parcels now, on this thread. */
void ws_collector_release_dropped(void);

/* Returns once the sweep in progress, if any, has ended, or after a short time limit. */
void ws_collector_settle(void);

/* For atexit: no sweep may run while a driver shuts down. */
void ws_collector_stop(void);

void ws_collector_on_fork(ws_fork_phase phase);

#endif
