/* Callbacks. Each stream's pending ones form a line. One thread at a time, the lookout, polls the
 * first of every line. When one is due, it leaves the post to another thread and runs that line
 * itself, so a callback that blocks holds up no other stream's. */
#include <stdlib.h>

#include "stream/future.h"

enum { LINGER_NANOSECONDS = 1000 * 1000 * 1000, STOP_NANOSECONDS = 500 * 1000 * 1000 };

typedef struct notice {
    ws_link link;
    ws_future *future;
    ws_stream_callback callback;
    void *context;
} notice;

typedef struct line {
    ws_link link;
    uint64_t serial; /* Its stream's. */
    ws_link notices; /* Empty only while it is served. */
    bool served;
} line;

static ws_monitor *const monitor = &ws_futures_monitor;

/* Guarded by the monitor. */
static struct {
    ws_link lines;
    size_t unserved; /* Of the lines. */
    uint64_t latest; /* When a line last needed a lookout, which then polls eagerly again. */
    bool has_lookout;
    size_t threads;
    size_t spare;          /* Threads that are starting, or wait for the post to fall vacant. */
    pthread_cond_t vacant; /* Both are valid while there are threads. */
    pthread_cond_t arrived;
    uint64_t forks;
    uint32_t used_backends; /* One bit for each. */
    bool stopped;
} crew = {.lines = {&crew.lines, &crew.lines}};

static notice *first_of(line *self)
{
    return WS_CONTAINER(self->notices.next, notice, link);
}

static void *work(void *unused);

/* Makes sure that the unserved lines are polled. If no thread can be started, those that exist get
 * to them in time. */
static ws_status call_lookout(void)
{
    crew.latest = ws_now();
    if (crew.has_lookout || crew.spare) {
        pthread_cond_signal(crew.has_lookout ? &crew.arrived : &crew.vacant);
        return WS_OK;
    }

    if (crew.threads == 0) {
        ws_condition_init(&crew.vacant);
        ws_condition_init(&crew.arrived);
    }
    ws_status status = ws_thread_start(work, NULL);
    crew.threads += status == WS_OK;
    crew.spare += status == WS_OK;
    return crew.threads ? WS_OK : status;
}

/* Only the lookout takes an unserved line, so one stays in the list while its fence is polled. */
static line *look_out(void)
{
    while (!crew.stopped) {
        for (ws_link *at = crew.lines.next; at != &crew.lines; at = at->next) {
            line *self = WS_CONTAINER(at, line, link);
            if (!self->served && ws_future_poll(first_of(self)->future))
                return self;
        }
        ws_patience_pause((ws_patience){crew.latest, WS_FOREVER}, &crew.arrived, &monitor->lock);
    }
    return NULL;
}

static void invoke(void *context)
{
    notice *self = context;
    self->callback(self->context, ws_future_report(self->future));
}

/* Runs a callback that is due. Returns false in a child that the callback forked. */
static bool deliver(notice *self)
{
    uint64_t forks = crew.forks;
    ws_future *future = self->future;
    ws_list_remove(&self->link);
    pthread_mutex_unlock(&monitor->lock);
    ws_future_call(future, invoke, self);
    ws_free(self);

    pthread_mutex_lock(&monitor->lock);
    if (forks != crew.forks)
        return false;
    atomic_fetch_add(&future->device->stream_counters.callbacks_run, 1);
    atomic_fetch_sub(&future->device->stream_counters.callbacks_pending, 1);
    ws_future_enter(future, WS_FUTURE_ENDED);
    pthread_mutex_unlock(&monitor->lock);

    ws_future_release(future);
    pthread_mutex_lock(&monitor->lock);
    return true;
}

/* Runs the line's callbacks for as long as they are due. Returns as `deliver` does. */
static bool serve(line *self)
{
    self->served = true;
    if (--crew.unserved)
        (void)call_lookout();

    do {
        if (!deliver(first_of(self)))
            return false;
    } while (!crew.stopped && !ws_list_is_empty(&self->notices) &&
             ws_future_poll(first_of(self)->future));

    if (ws_list_is_empty(&self->notices)) {
        ws_list_remove(&self->link);
        ws_free(self);
    } else {
        self->served = false;
        crew.unserved++;
        crew.latest = ws_now();
        pthread_cond_signal(&crew.arrived);
    }
    return true;
}

/* Returns false if the thread has not been needed for a while, and should end. */
static bool take_post(void)
{
    uint64_t deadline = ws_now() + LINGER_NANOSECONDS;
    while ((crew.has_lookout || !crew.unserved) &&
           ws_condition_wait_until(&crew.vacant, &monitor->lock, deadline))
        continue;

    crew.spare--;
    if (crew.has_lookout || !crew.unserved || crew.stopped)
        return false;
    crew.has_lookout = true;
    return true;
}

static void *work(void *unused)
{
    ws_thread_name("ws-callback");
    pthread_mutex_lock(&monitor->lock);
    bool in_crew = true;
    while (in_crew && take_post()) {
        line *due = look_out();
        crew.has_lookout = false;
        if (due)
            in_crew = serve(due);
        else
            pthread_cond_broadcast(&monitor->changed);
        crew.spare += in_crew;
    }
    crew.threads -= in_crew;
    pthread_mutex_unlock(&monitor->lock);
    return unused;
}

/* No fence may be polled while a driver shuts down. */
static void stop(void)
{
    uint64_t deadline = ws_now() + STOP_NANOSECONDS;
    pthread_mutex_lock(&monitor->lock);
    crew.stopped = true;
    while (crew.has_lookout && ws_condition_wait_until(&monitor->changed, &monitor->lock, deadline))
        continue;
    pthread_mutex_unlock(&monitor->lock);
}

/* The lines are left where they lie: freeing them would release objects, inside fork(). */
void ws_callbacks_after_fork(void)
{
    ws_list_init(&crew.lines);
    crew.unserved = crew.threads = crew.spare = 0;
    crew.has_lookout = false;
    crew.forks++;
}

static ws_status find_line(uint64_t serial, line **found)
{
    for (ws_link *at = crew.lines.next; at != &crew.lines; at = at->next) {
        *found = WS_CONTAINER(at, line, link);
        if ((*found)->serial == serial)
            return WS_OK;
    }

    WS_TRY(call_lookout());
    line *self = *found = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->serial = serial;
    ws_list_init(&self->notices);
    ws_list_append(&crew.lines, &self->link);
    crew.unserved++;
    return WS_OK;
}

static ws_status enlist(const notice *wanted, uint64_t serial)
{
    /* Exit handlers run in reverse, so this one precedes those of the device's driver. */
    ws_device *device = wanted->future->device;
    uint32_t backend = 1U << device->backend->id;
    if (!(crew.used_backends & backend) && atexit(stop) == 0)
        crew.used_backends |= backend;

    notice *self = ws_copy_bytes(wanted, sizeof *wanted);
    line *place = NULL;
    ws_status status = self ? find_line(serial, &place) : WS_NO_MEMORY;
    if (status != WS_OK) {
        ws_free(self);
        return status;
    }

    ws_list_append(&place->notices, &self->link);
    ws_future_enter(ws_future_retain(self->future), WS_FUTURE_NOTIFYING);
    atomic_fetch_add(&device->stream_counters.callbacks_pending, 1);
    return WS_OK;
}

ws_status ws_stream_notify(ws_stream *stream, ws_stream_callback callback, void *context,
                           ws_future **future)
{
    if (future)
        *future = NULL;
    WS_REQUIRE(stream);
    WS_REQUIRE(callback);

    /* The callback may release the stream before this returns. */
    uint64_t serial = stream->serial;
    notice wanted = {.callback = callback, .context = context};
    WS_TRY(ws_stream_watch(stream, &wanted.future));

    pthread_mutex_lock(&monitor->lock);
    ws_status status = enlist(&wanted, serial);
    pthread_mutex_unlock(&monitor->lock);

    if (status == WS_OK && future)
        *future = wanted.future;
    else
        ws_future_release(wanted.future);
    return status;
}
