#include "backend/cpu/schedule.h"

#include <stdalign.h>

/* One queued command. It is also the mark of its own end, and so may outlive its place in line. */
typedef struct entry {
    ws_cpu_mark end;
    ws_link link;
    ws_cpu_stream *stream;
    ws_cpu_job job;
    ws_cpu_mark *awaited;
    ws_cpu_replay *replay;
    ws_command command;
    alignas(16) char room[];
} entry;

static ws_link busy_streams = {&busy_streams, &busy_streams};

static entry *entry_at(ws_link *link)
{
    return WS_CONTAINER(link, entry, link);
}

static void destroy_if_unused(ws_cpu_stream *stream)
{
    if (stream->handles == 0 && ws_list_is_empty(&stream->entries)) {
        ws_object_release(stream->failure);
        ws_free(stream);
    }
}

void ws_cpu_stream_fail(ws_cpu_stream *stream, ws_failure *failure)
{
    if (stream->failure)
        ws_object_release(failure);
    else
        stream->failure = failure;
}

static bool takes_a_thread(const ws_command *command)
{
    return command->kind == WS_COMMAND_LAUNCH || command->kind == WS_COMMAND_CALL ||
           command->kind == WS_COMMAND_COPY || command->kind == WS_COMMAND_FILL;
}

void ws_cpu_stream_begin(ws_cpu_stream *stream, ws_cpu_job *job, ws_cpu_mark *awaited)
{
    int priority = job->command->priority ? job->command->priority : stream->priority;
    if (awaited && !awaited->reached)
        ws_list_append(&awaited->waiters, &job->link);
    else if (!stream->failure && takes_a_thread(job->command))
        ws_cpu_pool_post(job, priority);
    else
        ws_cpu_pool_skip(job);
}

static void retire(entry *self)
{
    ws_list_remove(&self->link);
    ws_cpu_mark_reach(&self->end, self->stream->failure);
    ws_cpu_mark_release(self->awaited);
    ws_cpu_replay_destroy(self->replay);
    ws_cpu_mark_release(&self->end);
}

static void end_entry(ws_cpu_job *job, ws_failure *failure)
{
    entry *self = WS_CONTAINER(job, entry, job);
    ws_cpu_stream *stream = self->stream;
    ws_cpu_stream_fail(stream, failure);
    if (self->command.kind == WS_COMMAND_WAIT && self->awaited)
        ws_cpu_stream_fail(stream, ws_object_retain(self->awaited->failure));
    retire(self);

    if (ws_list_is_empty(&stream->entries)) {
        ws_list_remove(&stream->link);
        destroy_if_unused(stream);
    } else {
        entry *next = entry_at(stream->entries.next);
        ws_cpu_stream_begin(stream, &next->job, next->awaited);
    }
}

/* A replay's job ends twice: when the executable's previous replay has, and when its nodes have. */
static void begin_replay(ws_cpu_job *job, ws_failure *none)
{
    (void)none;
    entry *self = WS_CONTAINER(job, entry, job);
    job->on_end = end_entry;
    ws_cpu_replay_begin(self->replay, self->stream, job);
}

static ws_status enqueue(entry *self)
{
    WS_TRY(ws_cpu_pool_start());
    const ws_command *command = &self->command;
    if (command->kind == WS_COMMAND_REPLAY)
        WS_TRY(ws_cpu_replay_create(command, &self->end, &self->awaited, &self->replay));
    else if (command->kind == WS_COMMAND_RECORD)
        ws_cpu_event_record(command->event.event, &self->end);
    else if (command->kind == WS_COMMAND_WAIT)
        self->awaited = ws_cpu_event_latest(command->event.event);

    ws_cpu_stream *stream = self->stream;
    bool was_idle = ws_list_is_empty(&stream->entries);
    ws_list_append(&stream->entries, &self->link);
    if (was_idle) {
        ws_list_append(&busy_streams, &stream->link);
        ws_cpu_stream_begin(stream, &self->job, self->awaited);
    }
    return WS_OK;
}

ws_status ws_cpu_stream_submit(void *device, void *stream, const ws_command *command)
{
    (void)device;
    entry *self =
        ws_allocate_aligned(sizeof *self + ws_command_extra_bytes(command), alignof(entry));
    if (!self)
        return WS_NO_MEMORY;

    ws_cpu_mark_init(&self->end);
    ws_command_copy(&self->command, command, self->room);
    self->stream = stream;
    self->awaited = NULL;
    self->replay = NULL;
    self->job.command = &self->command;
    self->job.on_end = command->kind == WS_COMMAND_REPLAY ? begin_replay : end_entry;

    ws_cpu_pool_lock();
    ws_status status = enqueue(self);
    ws_cpu_pool_unlock();
    if (status != WS_OK)
        ws_free(self);
    return status;
}

ws_status ws_cpu_stream_create(void *device, const ws_stream_options *options,
                               ws_backend_stream *stream)
{
    (void)device;
    ws_cpu_stream *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_list_init(&self->entries);
    self->priority = options->priority;
    self->handles = 1;
    *stream = (ws_backend_stream){.self = self, .priority = self->priority};
    return WS_OK;
}

void ws_cpu_stream_destroy(void *device, void *stream)
{
    (void)device;
    ws_cpu_stream *self = stream;
    ws_cpu_pool_lock();
    self->handles--;
    destroy_if_unused(self);
    ws_cpu_pool_unlock();
}

ws_status ws_cpu_stream_query(void *device, void *stream)
{
    (void)device;
    ws_cpu_stream *self = stream;
    ws_cpu_pool_lock();
    ws_status status =
        ws_list_is_empty(&self->entries) ? ws_failure_report(self->failure) : WS_NOT_READY;
    ws_cpu_pool_unlock();
    return status;
}

ws_status ws_cpu_stream_synchronize(void *device, void *stream)
{
    (void)device;
    ws_cpu_stream *self = stream;
    ws_cpu_pool_lock();
    ws_status status = ws_list_is_empty(&self->entries)
                           ? ws_failure_report(self->failure)
                           : ws_cpu_mark_await(&entry_at(self->entries.previous)->end);
    ws_cpu_pool_unlock();
    return status;
}

/* The threads that were running this work do not exist in the child, so it can only fail. */
static void abandon(ws_cpu_stream *stream)
{
    ws_cpu_stream_fail(
        stream, ws_failure_create(WS_DEVICE_ERROR, NULL,
                                  "the stream was busy when the process forked, and its work "
                                  "stayed with the parent; use a new stream in the child"));
    for (ws_link *at = stream->entries.next; at != &stream->entries;) {
        entry *self = entry_at(at);
        at = at->next;
        ws_list_init(&self->end.waiters);
        self->end.watched = false;
        ws_cpu_replay_abandon(self->replay, stream->failure);
        retire(self);
    }
    ws_list_remove(&stream->link);
    destroy_if_unused(stream);
}

void ws_cpu_on_fork(ws_fork_phase phase)
{
    if (phase == WS_FORK_BEFORE) {
        ws_cpu_pool_lock();
        return;
    }

    if (phase == WS_FORK_CHILD) {
        ws_cpu_pool_reset();
        for (ws_link *at = busy_streams.next; at != &busy_streams;) {
            ws_cpu_stream *stream = WS_CONTAINER(at, ws_cpu_stream, link);
            at = at->next;
            abandon(stream);
        }
    }
    ws_cpu_pool_unlock();
}
