/* A stream's thread. */
#include "backend/metal/work.h"
#include "base/clock.h"
#include "base/thread.h"

/* A run of this length keeps the GPU busy while the next one is encoded. */
enum { MAX_RUN = 256 };

#define IDLE_THREAD_NANOSECONDS WS_NANOSECONDS_PER_SECOND

/* Entries that end together: one that the host runs, or those of one command buffer. */
typedef struct run {
    ws_metal_entry *entries[MAX_RUN];
    size_t count;
    ws_id commands;
    ws_failure *failure;
    uint64_t end_time;
} run;

static void free_entry(ws_metal_entry *item)
{
    if (item->command.kind == WS_COMMAND_RECORD)
        ws_object_release(item->command.event.event);
    ws_object_release(item->awaited.stream);
    ws_free(item);
}

static ws_metal_entry *first_waiting(ws_metal_stream *self)
{
    return ws_list_is_empty(&self->waiting)
               ? NULL
               : WS_CONTAINER(self->waiting.next, ws_metal_entry, link);
}

static void take(run *work, ws_metal_entry *item)
{
    ws_list_remove(&item->link);
    work->entries[work->count++] = item;
}

/* A record ends a run, so that it is reached as soon as can be. */
static void take_encodable(ws_metal_stream *self, run *work)
{
    ws_metal_entry *item;
    while ((item = first_waiting(self)) && work->count < MAX_RUN - 1 &&
           ws_metal_can_encode(&item->command))
        take(work, item);
    if (work->count && item && item->command.kind == WS_COMMAND_RECORD)
        take(work, item);
}

/* Metal does not tell which part of a command buffer failed. */
static ws_failure *explain(const run *work, ws_status status)
{
    const char *kernel = NULL;
    bool are_several = false;
    for (size_t index = 0; index < work->count; index++) {
        const ws_command *command = &work->entries[index]->command;
        if (command->kind != WS_COMMAND_LAUNCH)
            continue;
        kernel = kernel ? kernel : command->launch.name;
        are_several |= strcmp(kernel, command->launch.name) != 0;
    }

    if (are_several)
        ws_set_error("kernel %s or one after it failed: %s", kernel, ws_last_error());
    else if (!kernel)
        ws_set_error("a copy or a fill failed: %s", ws_last_error());
    return ws_failure_create(status, are_several ? NULL : kernel, ws_last_error());
}

/* The GPU signals only the very next value. Otherwise the host, when it reaches an earlier record,
 * could set the value back. */
static void encode_record(ws_metal_encoder *encoder, const ws_metal_entry *item)
{
    const ws_metal_event *event = item->command.event.event;
    ws_metal_end_encoding(encoder);
    if (ws_mtl_signalled_value(event->shared) + 1 == item->record)
        ws_mtl_encode_signal(encoder->commands, event->shared, item->record);
}

static void encode(ws_id queue, run *work)
{
    void *pool = ws_metal.open_pool();
    ws_metal_encoder encoder = {.queue = queue};
    ws_status status = WS_OK;
    for (size_t index = 0; index < work->count && status == WS_OK; index++) {
        const ws_metal_entry *item = work->entries[index];
        if (item->command.kind == WS_COMMAND_RECORD)
            encode_record(&encoder, item);
        else
            status = ws_metal_encode(&encoder, &item->command);
    }
    ws_metal_end_encoding(&encoder);
    ws_metal.close_pool(pool);

    work->commands = encoder.commands;
    if (status != WS_OK)
        work->failure = explain(work, status);
}

static void commit(const run *work)
{
    void *pool = ws_metal.open_pool();
    ws_mtl_commit(work->commands);
    ws_metal.close_pool(pool);
}

static void await_run(run *work)
{
    void *pool = ws_metal.open_pool();
    ws_status status = ws_metal_await_commands(work->commands, &work->end_time);
    ws_metal.close_pool(pool);
    if (status != WS_OK)
        work->failure = explain(work, status);
}

/* Ends a run, and with it the records that come straight after it. A fence that was queued during a
 * wait for the stream then does not leave it busy. */
static void end_run(ws_metal_stream *self, run *work)
{
    ws_metal_entry *item;
    while ((item = first_waiting(self)) && item->number == self->ended + work->count + 1 &&
           item->command.kind == WS_COMMAND_RECORD && work->count < MAX_RUN)
        take(work, item);

    for (size_t index = 0; index < work->count; index++) {
        item = work->entries[index];
        if (item->command.kind == WS_COMMAND_RECORD)
            ws_metal_reach(item->command.event.event, item->record,
                           WS_MAX(item->record_time, self->end_time));
    }
    self->ended += work->count;
}

/* Called without the lock. The command buffer goes first, because it holds the run's buffers. */
static void retire(ws_metal_stream *self, run *work)
{
    ws_metal_release(work->commands);

    pthread_mutex_lock(&ws_metal_lock);
    if (work->failure && !self->failure) {
        self->failure = ws_object_retain(work->failure);
        self->first_failed = self->ended + 1;
    }
    self->end_time = WS_MAX(self->end_time, work->end_time);
    end_run(self, work);
    pthread_cond_broadcast(&self->progress);
    pthread_mutex_unlock(&ws_metal_lock);

    for (size_t index = 0; index < work->count; index++)
        free_entry(work->entries[index]);
    ws_object_release(work->failure);
    work->count = 0;
    work->commands = NULL;
    work->failure = NULL;
    work->end_time = 0;
}

static void run_on_host(const ws_command *command)
{
    if (command->kind == WS_COMMAND_CALL) {
        void *pool = ws_metal.open_pool();
        command->call.function(command->call.context);
        ws_metal.close_pool(pool);
    } else if (command->kind == WS_COMMAND_COPY) {
        memmove(command->copy.target.address, command->copy.source.address,
                command->copy.target.size);
    } else if (command->kind == WS_COMMAND_FILL) {
        ws_fill_memory(command->fill.target.address, command->fill.target.size,
                       command->fill.pattern, command->fill.pattern_size);
    }
}

/* Only the stream's thread sets its failure, so it reads that without the lock. */
static void pass_host_entry(ws_metal_stream *self, run *work)
{
    const ws_metal_entry *item = work->entries[0];
    if (item->command.kind == WS_COMMAND_WAIT) {
        pthread_mutex_lock(&ws_metal_lock);
        (void)ws_metal_settle(item->awaited, true);
        work->failure = ws_object_retain(ws_metal_failure_at(item->awaited));
        pthread_mutex_unlock(&ws_metal_lock);
    } else if (!self->failure) {
        run_on_host(&item->command);
    }

    if (item->command.kind != WS_COMMAND_RECORD)
        work->end_time = ws_metal_now();
    retire(self, work);
}

/* Runs the GPU's work up to the next entry of the host's. Each run is encoded while the one before
 * it is on the GPU. */
static void pass_encodable(ws_metal_stream *self, run *next, run *running)
{
    while (next->count || running->count) {
        if (next->count && !self->failure)
            encode(self->queue, next);
        if (running->count) {
            await_run(running);
            retire(self, running);
        }

        if (next->count && (self->failure || next->failure))
            retire(self, next);
        else if (next->count)
            commit(next);

        run *spare = running;
        running = next;
        next = spare;
        pthread_mutex_lock(&ws_metal_lock);
        take_encodable(self, next);
        pthread_mutex_unlock(&ws_metal_lock);
    }
}

static bool await_entry(ws_metal_stream *self)
{
    uint64_t deadline = ws_now() + IDLE_THREAD_NANOSECONDS;
    while (!first_waiting(self) && !self->is_closed &&
           ws_condition_wait_until(&self->arrival, &ws_metal_lock, deadline))
        continue;
    return first_waiting(self);
}

/* Metal's queues have no priority, so a stream's is that of its thread. */
static void take_priority(ws_priority priority)
{
#ifdef __APPLE__
    static const qos_class_t classes[] = {QOS_CLASS_UTILITY, QOS_CLASS_USER_INITIATED,
                                          QOS_CLASS_USER_INTERACTIVE};
    pthread_set_qos_class_self_np(classes[priority - WS_PRIORITY_LOW], 0);
#else
    (void)priority;
#endif
}

void *ws_metal_serve(void *stream)
{
    ws_metal_stream *self = stream;
    run runs[2] = {0};
    ws_thread_name("warmstart-metal");
    take_priority(self->priority);

    pthread_mutex_lock(&ws_metal_lock);
    while (await_entry(self)) {
        take_encodable(self, &runs[0]);
        bool is_for_host = runs[0].count == 0;
        if (is_for_host)
            take(&runs[0], first_waiting(self));
        pthread_mutex_unlock(&ws_metal_lock);

        if (is_for_host)
            pass_host_entry(self, &runs[0]);
        else
            pass_encodable(self, &runs[0], &runs[1]);
        pthread_mutex_lock(&ws_metal_lock);
    }
    self->has_thread = false;
    ws_id unused = ws_metal_unused_queue(self);
    pthread_mutex_unlock(&ws_metal_lock);

    ws_metal_release(unused);
    ws_object_release(self);
    return NULL;
}
