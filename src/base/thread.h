/* The library's background threads. */
#ifndef WS_BASE_THREAD_H
#define WS_BASE_THREAD_H

#include <pthread.h>

#include "base/status.h"

/* Starts a detached thread that takes none of the program's signals. */
ws_status ws_thread_start(void *(*function)(void *context), void *context);

/* The processors that this process may run on. */
long ws_count_processors(void);

/* Names the calling thread for debuggers, in at most 15 characters. */
void ws_thread_name(const char *name);

void ws_thread_sleep(uint64_t nanoseconds);

/* Prepares a condition for ws_condition_wait_until. */
void ws_condition_init(pthread_cond_t *condition);

/* `deadline` is on the clock of ws_now, or WS_FOREVER. Returns false once it has passed. */
bool ws_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline);

#endif
