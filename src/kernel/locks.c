#include "kernel/locks.h"

#include <pthread.h>
#include <warmstart/base.h>

#include "base/clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static pthread_once_t once = PTHREAD_ONCE_INIT;

ws_lane ws_lanes[WS_LANES];
atomic_bool ws_lanes_wanted;

static void create_condition(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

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
    create_condition();
    ws_loads_after_fork();
    ws_jobs_after_fork();
    in_parent();
}

static void start(void)
{
    create_condition();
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
    if (deadline == WS_FOREVER) {
        pthread_cond_wait(&changed, &lock);
        return true;
    }
    if (ws_now() >= deadline)
        return false;

    struct timespec until = {.tv_sec = (time_t)(deadline / WS_NANOSECONDS_PER_SECOND),
                             .tv_nsec = (long)(deadline % WS_NANOSECONDS_PER_SECOND)};
    pthread_cond_timedwait(&changed, &lock, &until);
    return true;
}

void ws_cache_wake(void)
{
    pthread_cond_broadcast(&changed);
}

unsigned ws_own_lane(void)
{
    static atomic_uint threads;
    static _Thread_local unsigned number; /* From 1. */
    if (!number)
        number = atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) % WS_LANES + 1;
    return number - 1;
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
