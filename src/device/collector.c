#include "device/collector.h"

#include "base/clock.h"
#include "base/thread.h"
#include "device/batch.h"

enum {
    SWEEP_NANOSECONDS = 10 * 1000 * 1000,
    QUIET_SWEEPS = 100, /* After this many with nothing new, it dozes, or sleeps if it can. */
    DOZE_NANOSECONDS = 250 * 1000 * 1000,
    SETTLE_NANOSECONDS = 500 * 1000 * 1000
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t woken;
    pthread_cond_t swept;
    bool started;
    bool stopped;
    bool sweeping;
    atomic_bool wanted;
    _Atomic(ws_parcel *) dropped;
} collector = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool on_collector;

void ws_collector_release_dropped(void)
{
    ws_parcel *parcel = atomic_exchange(&collector.dropped, NULL);
    while (parcel) {
        ws_parcel *next = parcel->next;
        ws_object_release(parcel->object);
        ws_free(parcel);
        parcel = next;
    }
}

/* Returns whether the device still has something to watch. */
static bool sweep_device(ws_device *device)
{
    bool holding = false;
    (void)ws_queues_seal(device, WS_SEAL_IN_BACKGROUND, &holding);
    return ws_batches_collect(device) || holding;
}

static void *run(void *unused)
{
    on_collector = true;
    ws_thread_name("ws-collector");

    unsigned quiet = 0;
    pthread_mutex_lock(&collector.lock);
    while (!collector.stopped) {
        quiet = atomic_exchange(&collector.wanted, false) ? 0 : WS_MIN(quiet + 1, QUIET_SWEEPS);
        collector.sweeping = true;
        pthread_mutex_unlock(&collector.lock);

        ws_collector_release_dropped();
        bool watching = ws_device_visit_all(sweep_device);

        pthread_mutex_lock(&collector.lock);
        collector.sweeping = false;
        pthread_cond_broadcast(&collector.swept);
        if (quiet == QUIET_SWEEPS && !atomic_load(&collector.wanted))
            ws_condition_wait_until(&collector.woken, &collector.lock,
                                    watching ? ws_now() + DOZE_NANOSECONDS : WS_FOREVER);
        pthread_mutex_unlock(&collector.lock);

        /* No wake cuts this short, so a busy program never pays for a system call here. */
        ws_thread_sleep(SWEEP_NANOSECONDS);
        pthread_mutex_lock(&collector.lock);
    }
    pthread_mutex_unlock(&collector.lock);
    return unused;
}

void ws_collector_wake(void)
{
    if (atomic_load(&collector.wanted))
        return;

    pthread_mutex_lock(&collector.lock);
    if (!collector.started) {
        ws_condition_init(&collector.woken);
        ws_condition_init(&collector.swept);
        collector.started = ws_thread_start(run, NULL) == WS_OK;
    }
    atomic_store(&collector.wanted, collector.started);
    pthread_cond_signal(&collector.woken);
    pthread_mutex_unlock(&collector.lock);
}

void ws_collector_drop(void *parcel)
{
    ws_parcel *dropped = parcel;
    dropped->next = atomic_load(&collector.dropped);
    while (!atomic_compare_exchange_weak(&collector.dropped, &dropped->next, dropped))
        continue;
    ws_collector_wake();
}

/* A sweep may be in a caller's on_release that waits for a lock of this thread's: so the limit. */
void ws_collector_settle(void)
{
    uint64_t deadline = ws_now() + SETTLE_NANOSECONDS;
    pthread_mutex_lock(&collector.lock);
    while (collector.sweeping && !on_collector &&
           ws_condition_wait_until(&collector.swept, &collector.lock, deadline))
        continue;
    pthread_mutex_unlock(&collector.lock);
}

void ws_collector_stop(void)
{
    pthread_mutex_lock(&collector.lock);
    collector.stopped = true;
    pthread_mutex_unlock(&collector.lock);
    ws_collector_settle();
}

void ws_collector_on_fork(ws_fork_phase phase)
{
    if (phase == WS_FORK_BEFORE) {
        pthread_mutex_lock(&collector.lock);
        return;
    }
    if (phase == WS_FORK_CHILD) {
        collector.started = false;
        collector.sweeping = false;
        atomic_store(&collector.wanted, false);
    }
    pthread_mutex_unlock(&collector.lock);
}
