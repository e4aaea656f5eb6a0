/* The locks of all kernel caches. They are the process's rather than each cache's, because kernels
 * and the background threads are shared between caches, and so that fork() can take them all. */
#ifndef WS_KERNEL_LOCKS_H
#define WS_KERNEL_LOCKS_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The cache lock is held briefly. Under it no kernel is released, and no back end, file or log
 * function is called. */
void ws_cache_lock(void);
void ws_cache_unlock(void);

/* Under the cache lock: sleeps until a ws_cache_wake. False once ws_now() has passed `deadline`. */
bool ws_cache_sleep(uint64_t deadline);
void ws_cache_wake(void);

/* These forget the work of threads that a forked child does not have. Called under the lock. */
void ws_loads_after_fork(void);
void ws_jobs_after_fork(void);

/* Each thread has a lane: its own cache line in whatever a lookup by variant writes to. A reader
 * locks its lane, and a writer, under the cache lock, all of them. Two lines, because processors
 * fetch them in pairs. */
enum { WS_LANES = 64, WS_LANE_BYTES = 128 };

typedef struct ws_lane {
    _Alignas(WS_LANE_BYTES) atomic_bool locked;
} ws_lane;

extern ws_lane ws_lanes[WS_LANES];

extern _Thread_local unsigned ws_lane_number; /* From 1; 0 until the thread has a lane. */
unsigned ws_assign_lane(void);

static inline unsigned ws_own_lane(void)
{
    unsigned number = ws_lane_number;
    return number ? number - 1 : ws_assign_lane();
}

static inline void ws_lane_lock(unsigned lane)
{
    while (atomic_exchange_explicit(&ws_lanes[lane].locked, true, memory_order_acquire))
        sched_yield();
}

static inline void ws_lane_unlock(unsigned lane)
{
    atomic_store_explicit(&ws_lanes[lane].locked, false, memory_order_release);
}

/* Bars readers from the lanes for a waiting writer, whom a busy lane would otherwise starve. */
extern atomic_bool ws_lanes_wanted;

static inline void ws_lane_enter(unsigned lane)
{
    while (atomic_load_explicit(&ws_lanes_wanted, memory_order_relaxed))
        sched_yield();
    ws_lane_lock(lane);
}

void ws_lanes_lock(void);
void ws_lanes_unlock(void);

#endif
