#include "kernel/locks.h"

#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static pthread_once_t once = PTHREAD_ONCE_INIT;

ws_lane ws_lanes[WS_LANES];
atomic_bool ws_lanes_wanted;
_Thread_local unsigned ws_lane_number;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    ws_lanes_lock();
}

static void in_parent(void)
{
    ws_lanes_unlock();
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    ws_condition_init(&changed);
    ws_loads_after_fork();
    ws_jobs_after_fork();
    in_parent();
}

static void start(void)
{
    ws_condition_init(&changed);
    pthread_atfork(before_fork, in_parent, in_child);
}

void ws_cache_lock(void)
{
    pthread_once(&once, start);
    pthread_mutex_lock(&lock);
}

void ws_cache_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool ws_cache_sleep(uint64_t deadline)
{
    return ws_condition_wait_until(&changed, &lock, deadline);
}

void ws_cache_wake(void)
{
    pthread_cond_broadcast(&changed);
}

unsigned ws_assign_lane(void)
{
    static atomic_uint threads;
    ws_lane_number = atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) % WS_LANES + 1;
    return ws_lane_number - 1;
}

void ws_lanes_lock(void)
{
    atomic_store_explicit(&ws_lanes_wanted, true, memory_order_relaxed);
    for (unsigned lane = 0; lane < WS_LANES; lane++)
        ws_lane_lock(lane);
}

void ws_lanes_unlock(void)
{
    for (unsigned lane = 0; lane < WS_LANES; lane++)
        ws_lane_unlock(lane);
    atomic_store_explicit(&ws_lanes_wanted, false, memory_order_relaxed);
}
