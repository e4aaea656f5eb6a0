/* A scheduler's life, and its helper threads. Those come only when a host job is due, or when work
 * waits for the queue while no caller does. */
#include "backend/serial/schedule.h"

#include "base/clock.h"
#include "base/thread.h"

#define HELPER_PATIENCE WS_NANOSECONDS_PER_SECOND

ws_status ws_serial_lock(ws_serial *serial)
{
    WS_TRY(ws_drivers_check_process());
    pthread_mutex_lock(&serial->lock);
    return WS_OK;
}

static void bury_programs(ws_serial *serial)
{
    while (!ws_list_is_empty(&serial->dead_programs)) {
        ws_program *program = WS_CONTAINER(serial->dead_programs.next, ws_program, link);
        ws_list_remove(&program->link);
        pthread_mutex_unlock(&serial->lock);
        ws_program_destroy(serial, program);
        pthread_mutex_lock(&serial->lock);
    }
}

void ws_serial_unlock(ws_serial *serial)
{
    bury_programs(serial);
    pthread_mutex_unlock(&serial->lock);
}

static bool needs_watcher(const ws_serial *serial)
{
    return ws_serial_can_watch(serial) &&
           (!ws_list_is_empty(&serial->busy_streams) || serial->clocked_count);
}

static void run_host_job(ws_serial *serial)
{
    ws_entry *job = ws_entry_at(serial->host_jobs.next);
    ws_list_remove(&job->link);
    serial->host_job_count--;

    pthread_mutex_unlock(&serial->lock);
    ws_entry_run_on_host(job);
    pthread_mutex_lock(&serial->lock);
    ws_entry_end(serial, job, NULL);
}

static bool has_chore(const ws_serial *serial)
{
    return serial->host_job_count || needs_watcher(serial);
}

static bool await_chore(ws_serial *serial)
{
    uint64_t deadline = ws_now() + HELPER_PATIENCE;
    while (!has_chore(serial) && !serial->is_closing &&
           ws_condition_wait_until(&serial->summoned, &serial->lock, deadline))
        continue;
    return has_chore(serial);
}

static void *help(void *context)
{
    ws_serial *serial = context;
    ws_thread_name("ws-queue");
    pthread_mutex_lock(&serial->lock);
    while (await_chore(serial)) {
        serial->free_helpers--;
        if (serial->host_job_count)
            run_host_job(serial);
        else
            ws_serial_watch(serial, true);

        /* Neither of these blocks for long, so no other thread need be started meanwhile. */
        serial->free_helpers++;
        ws_serial_pump(serial, false);
        bury_programs(serial);
    }
    serial->free_helpers--;
    serial->helpers--;
    pthread_cond_broadcast(&serial->progressed);
    pthread_mutex_unlock(&serial->lock);
    return NULL;
}

/* A thread that waits for an entry comes back here, so a lack of threads only delays the work. */
void ws_serial_summon(ws_serial *serial)
{
    size_t wanted = serial->host_job_count + needs_watcher(serial);
    if (!wanted)
        return;

    pthread_cond_broadcast(&serial->summoned);
    while (serial->free_helpers < wanted && ws_thread_start(help, serial) == WS_OK) {
        serial->helpers++;
        serial->free_helpers++;
    }
}

ws_status ws_serial_create(const ws_serial_table *table, void *device, bool has_timestamps,
                           ws_serial **serial)
{
    ws_serial *self = *serial = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->table = table;
    self->device = device;
    self->has_timestamps = has_timestamps;
    pthread_mutex_init(&self->lock, NULL);
    ws_condition_init(&self->progressed);
    ws_condition_init(&self->summoned);
    ws_list_init(&self->busy_streams);
    ws_list_init(&self->batches);
    ws_list_init(&self->downloads);
    ws_list_init(&self->dead_programs);
    ws_list_init(&self->host_jobs);
    return WS_OK;
}

void ws_serial_destroy(ws_serial *serial)
{
    if (!serial || ws_drivers_are_forked())
        return;

    pthread_mutex_lock(&serial->lock);
    while (serial->unfinished)
        ws_serial_make_progress(serial, true);

    serial->is_closing = true;
    pthread_cond_broadcast(&serial->summoned);
    while (serial->helpers)
        pthread_cond_wait(&serial->progressed, &serial->lock);
    ws_serial_unlock(serial);

    ws_serial_free_spare_batch(serial);
    pthread_cond_destroy(&serial->summoned);
    pthread_cond_destroy(&serial->progressed);
    pthread_mutex_destroy(&serial->lock);
    ws_free(serial);
}
