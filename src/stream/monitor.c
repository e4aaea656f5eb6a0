#include "stream/monitor.h"

ws_monitor ws_pools_monitor = {.lock = PTHREAD_MUTEX_INITIALIZER};
ws_monitor ws_futures_monitor = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_all(void)
{
    pthread_mutex_lock(&ws_pools_monitor.lock);
    pthread_mutex_lock(&ws_futures_monitor.lock);
}

static void unlock_all(void)
{
    pthread_mutex_unlock(&ws_futures_monitor.lock);
    pthread_mutex_unlock(&ws_pools_monitor.lock);
}

static void reset_conditions(void)
{
    ws_condition_init(&ws_pools_monitor.changed);
    ws_condition_init(&ws_futures_monitor.changed);
}

static void in_child(void)
{
    reset_conditions();
    ws_pools_after_fork();
    ws_futures_after_fork();
    ws_callbacks_after_fork();
    unlock_all();
}

static void start(void)
{
    reset_conditions();
    pthread_atfork(lock_all, unlock_all, in_child);
}

void ws_monitors_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}
