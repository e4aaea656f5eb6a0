/* Gathering entries into batches, and ending them.
 *
 * The queue runs in order, so an entry may join a batch as soon as all that it follows is in one.
 * An entry that has no steps rides with the newest of those batches. */
#include "backend/serial/schedule.h"
#include "base/clock.h"
#include "base/thread.h"

enum {
    /* With this many batches the device has enough to do, and work is gathered into fewer submits.
     */
    ENOUGH_BATCHES = 4,
    FULL_STEPS = 1024,
    RETRY_NANOSECONDS = 100 * 1000 * 1000
};

struct ws_serial_batch {
    ws_link link;
    ws_link entries;
    uint64_t number;
    WS_ARRAY(ws_step) steps;
    size_t staged_bytes;
    bool is_full;
    bool is_submitted;
    void *self; /* The back end's. */
    ws_failure *failure;
};

typedef struct gathering {
    ws_serial *serial;
    ws_serial_batch *batch; /* NULL until an entry needs one. */
    bool may_submit;
} gathering;

static ws_failure *last_failure(ws_status status)
{
    return ws_failure_create(status, NULL, ws_last_error());
}

static void free_batch(ws_serial_batch *batch)
{
    if (batch)
        ws_array_free(&batch->steps);
    ws_free(batch);
}

void ws_serial_free_spare_batch(ws_serial *serial)
{
    free_batch(serial->spare_batch);
    serial->spare_batch = NULL;
}

/* NULL if memory ran out. */
static ws_serial_batch *batch_with_room(gathering *work, size_t step_count)
{
    ws_serial *serial = work->serial;
    if (!work->batch && !serial->spare_batch)
        serial->spare_batch = ws_allocate(1, sizeof *serial->spare_batch);
    ws_serial_batch *batch = work->batch ? work->batch : serial->spare_batch;
    if (!batch || ws_array_reserve(&batch->steps, step_count) != WS_OK)
        return NULL;
    if (work->batch)
        return batch;

    serial->spare_batch = NULL;
    *batch = (ws_serial_batch){.number = serial->batches_made++, .steps = batch->steps};
    ws_list_init(&batch->entries);
    ws_list_append(&serial->batches, &batch->link);
    serial->batch_count++;
    work->batch = batch;
    return batch;
}

static bool is_clocked(const ws_serial *serial, const ws_entry *entry)
{
    return entry->is_timed && !serial->has_timestamps;
}

static void dequeue(ws_entry *entry)
{
    ws_list_remove(&entry->link);
    if (ws_list_is_empty(&entry->stream->queued))
        ws_list_remove(&entry->stream->link);
}

static void join(ws_serial *serial, ws_serial_batch *batch, ws_entry *entry)
{
    dequeue(entry);
    ws_list_append(&batch->entries, &entry->link);
    entry->phase = WS_ENTRY_IN_BATCH;
    entry->batch = batch;
    entry->stream->batch = batch;
    if (is_clocked(serial, entry)) {
        serial->clocked_count++;
        batch->is_full = true;
    }
}

static void ride_or_end(ws_serial *serial, ws_entry *entry)
{
    entry->step_count = 0;
    entry->is_on_host = false;
    entry->is_doomed = entry->stream->is_doomed;

    ws_serial_batch *batch = entry->stream->batch;
    const ws_entry *awaited = entry->awaited;
    if (awaited && awaited->phase == WS_ENTRY_IN_BATCH &&
        (!batch || awaited->batch->number > batch->number))
        batch = awaited->batch;

    if (batch) {
        join(serial, batch, entry);
    } else {
        dequeue(entry);
        ws_entry_end(serial, entry, NULL);
    }
}

/* An upload reads its source when it is submitted, but a download writes only when it finishes. */
static bool reads_a_download(const ws_serial *serial, const ws_entry *entry)
{
    if (entry->steps->kind != WS_STEP_UPLOAD)
        return false;

    for (ws_link *at = serial->downloads.next; at != &serial->downloads; at = at->next) {
        const ws_entry *download = WS_CONTAINER(at, ws_entry, download_link);
        if (ws_spans_overlap(&download->command->copy.target, &entry->steps->command->copy.source))
            return true;
    }
    return false;
}

static void add_steps(gathering *work, ws_entry *entry)
{
    ws_serial *serial = work->serial;
    ws_serial_batch *batch = batch_with_room(work, entry->step_count);
    if (!batch) {
        entry->failure = last_failure(WS_NO_MEMORY);
        entry->stream->is_doomed = true;
        ride_or_end(serial, entry);
        return;
    }

    entry->first_step = batch->steps.count;
    memcpy(batch->steps.items + batch->steps.count, entry->steps,
           entry->step_count * sizeof *entry->steps);
    batch->steps.count += entry->step_count;

    ws_step_kind kind = entry->steps->kind;
    if (kind == WS_STEP_DOWNLOAD)
        ws_list_append(&serial->downloads, &entry->download_link);
    if (kind == WS_STEP_DOWNLOAD || kind == WS_STEP_UPLOAD)
        batch->staged_bytes += entry->steps->command->copy.target.size;
    join(serial, batch, entry);

    batch->is_full =
        batch->steps.count >= FULL_STEPS || batch->staged_bytes >= WS_SERIAL_PART_BYTES;
}

/* Returns whether the stream's first queued entry could start. That may free the stream. */
static bool start_next(gathering *work, ws_serial_stream *stream)
{
    ws_serial *serial = work->serial;
    ws_entry *entry = ws_entry_at(stream->queued.next);
    if ((stream->is_held_back && !serial->waiters) || stream->is_on_host ||
        (entry->awaited && entry->awaited->phase == WS_ENTRY_QUEUED))
        return false;

    /* A replay's turn, which has no command, passes on no failure. */
    if (entry->awaited && entry->command)
        stream->is_doomed |= entry->awaited->is_doomed;

    if (stream->is_doomed || (!entry->is_on_host && !entry->step_count)) {
        ride_or_end(serial, entry);
    } else if (entry->is_on_host) {
        if (stream->batch)
            return false;
        dequeue(entry);
        ws_list_append(&serial->host_jobs, &entry->link);
        serial->host_job_count++;
        stream->is_on_host = true;
    } else {
        if (!work->may_submit || (work->batch && work->batch->is_full) ||
            reads_a_download(serial, entry))
            return false;
        add_steps(work, entry);
    }
    return true;
}

/* Each round takes one entry from each stream, so that a long one starves no other. */
static void gather(gathering *work)
{
    ws_link *streams = &work->serial->busy_streams;
    for (bool moved = true; moved;) {
        moved = false;
        for (ws_link *at = streams->next, *next; at != streams; at = next) {
            next = at->next;
            moved |= start_next(work, WS_CONTAINER(at, ws_serial_stream, link));
        }
    }
}

static void doom(ws_serial_batch *batch)
{
    for (ws_link *at = batch->entries.next; at != &batch->entries; at = at->next) {
        ws_entry *entry = ws_entry_at(at);
        entry->stream->is_doomed |=
            entry->step_count || (entry->awaited && entry->command && entry->awaited->is_doomed);
        entry->is_doomed = entry->stream->is_doomed;
    }
}

static void submit(ws_serial *serial, ws_serial_batch *batch)
{
    serial->is_submitting = true;
    ws_serial_summon(serial);
    pthread_mutex_unlock(&serial->lock);
    ws_status status =
        serial->table->submit(serial->device, batch->steps.items, batch->steps.count, &batch->self);
    pthread_mutex_lock(&serial->lock);

    serial->is_submitting = false;
    batch->is_submitted = true;
    if (status != WS_OK) {
        batch->failure = last_failure(status);
        doom(batch);
    }
    pthread_cond_broadcast(&serial->progressed);
}

void ws_serial_pump(ws_serial *serial, bool hurry)
{
    for (;; hurry = false) {
        gathering work = {.serial = serial,
                          .may_submit = !serial->is_submitting &&
                                        (hurry || serial->batch_count < ENOUGH_BATCHES)};
        gather(&work);
        if (!work.batch)
            break;
        submit(serial, work.batch);
    }
    ws_serial_summon(serial);
}

static ws_serial_batch *oldest_batch(const ws_serial *serial)
{
    return WS_CONTAINER(serial->batches.next, ws_serial_batch, link);
}

bool ws_serial_can_watch(const ws_serial *serial)
{
    return !serial->is_watching && serial->batch_count && oldest_batch(serial)->is_submitted;
}

/* Without the lock. Returns false if the batch is still running. */
static bool finish(const ws_serial *serial, ws_serial_batch *batch, bool block)
{
    if (batch->failure)
        return true;

    const ws_serial_table *table = serial->table;
    ws_status status = table->wait(serial->device, batch->self, block);
    if (status == WS_NOT_READY)
        return false;
    if (status != WS_OK)
        batch->failure = last_failure(status);

    status = table->finish(serial->device, batch->self, batch->steps.items, batch->steps.count,
                           status == WS_OK);
    if (status != WS_OK && !batch->failure)
        batch->failure = last_failure(status);
    return true;
}

static void end_batch(ws_serial *serial, ws_serial_batch *batch)
{
    /* First, because ending a stream's last entry may free the stream. */
    for (ws_link *at = batch->entries.next; at != &batch->entries; at = at->next)
        if (ws_entry_at(at)->stream->batch == batch)
            ws_entry_at(at)->stream->batch = NULL;

    for (ws_link *at = batch->entries.next, *next; at != &batch->entries; at = next) {
        next = at->next;
        ws_entry *entry = ws_entry_at(at);
        ws_list_remove(&entry->download_link);
        serial->clocked_count -= is_clocked(serial, entry);
        if (entry->is_timed && entry->step_count)
            entry->time = batch->steps.items[entry->first_step].time;
        ws_entry_end(serial, entry, entry->step_count ? ws_object_retain(batch->failure) : NULL);
    }

    ws_list_remove(&batch->link);
    serial->batch_count--;
    ws_object_release(batch->failure);
    batch->steps.count = 0;
    free_batch(serial->spare_batch);
    serial->spare_batch = batch;
}

bool ws_serial_watch(ws_serial *serial, bool block)
{
    if (!ws_serial_can_watch(serial))
        return false;

    ws_serial_batch *batch = oldest_batch(serial);
    serial->is_watching = true;
    pthread_mutex_unlock(&serial->lock);
    bool has_ended = finish(serial, batch, block);
    pthread_mutex_lock(&serial->lock);
    serial->is_watching = false;

    if (has_ended)
        end_batch(serial, batch);
    else
        pthread_cond_broadcast(&serial->progressed);
    return has_ended;
}

void ws_serial_make_progress(ws_serial *serial, bool may_watch)
{
    if (may_watch && ws_serial_can_watch(serial))
        ws_serial_watch(serial, true);
    else
        ws_condition_wait_until(&serial->progressed, &serial->lock, ws_now() + RETRY_NANOSECONDS);
    ws_serial_pump(serial, false);
}

/* Until the entry is in a batch, the oldest one may be other work that takes longer. The entry may
 * follow any stream's work, and whoever holds that stream back may be waiting for this thread. */
static void await_start(ws_serial *serial, const ws_entry *entry)
{
    serial->waiters++;
    ws_serial_pump(serial, true);
    while (entry->phase == WS_ENTRY_QUEUED)
        ws_serial_make_progress(serial, false);
    serial->waiters--;
}

ws_status ws_serial_await(ws_serial *serial, ws_entry *entry, bool block)
{
    if (!entry)
        return WS_OK;

    ws_entry_retain(entry);
    if (block && entry->phase == WS_ENTRY_QUEUED)
        await_start(serial, entry);

    while (block && entry->phase != WS_ENTRY_ENDED)
        ws_serial_make_progress(serial, true);
    for (bool moved = true; moved && entry->phase != WS_ENTRY_ENDED;) {
        moved = ws_serial_watch(serial, false);
        ws_serial_pump(serial, false);
    }

    ws_status status =
        entry->phase == WS_ENTRY_ENDED ? ws_failure_report(entry->failure) : WS_NOT_READY;
    ws_entry_release(entry);
    return status;
}
