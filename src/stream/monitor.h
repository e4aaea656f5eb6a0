/* The locks of all pools and of all futures. They are the process's rather than each object's, so
 * that fork() can take them. Under one, no other lock is taken, no object is released, and no back
 * end or function of the program's is called. */
#ifndef WS_STREAM_MONITOR_H
#define WS_STREAM_MONITOR_H

#include "base/thread.h"

typedef struct ws_monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} ws_monitor;

extern ws_monitor ws_pools_monitor;
extern ws_monitor ws_futures_monitor;

/* Precedes any use of a monitor. */
void ws_monitors_start(void);

/* These forget the threads that a forked child does not have. Called under the monitors' locks. */
void ws_pools_after_fork(void);
void ws_futures_after_fork(void);
void ws_callbacks_after_fork(void);

#endif
