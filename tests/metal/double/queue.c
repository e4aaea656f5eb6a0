/* Queues and command buffers. Each that is committed runs on a thread of its own, in its turn. */
#include <time.h>

#include "metal/double/inside.h"

enum { NOT_ENQUEUED = 0, COMMITTED = 2, COMPLETED = 4, FAILED = 5, MAX_UNFINISHED = 64 };

typedef struct queue {
    object base;
    size_t unfinished;
    size_t committed;
    size_t ended;
} queue;

/* Metal would block until one had ended. */
static object *next_commands(SELF(queue))
{
    if (fails(selector, NULL))
        return NULL;

    pthread_mutex_lock(&double_lock);
    require(++self->unfinished <= MAX_UNFINISHED, "a queue has too many command buffers");
    pthread_mutex_unlock(&double_lock);
    commands *made = autorelease(create(&commands_kind, self->base.device));
    made->queue = keep(made, self);
    return &made->base;
}

GETTER(device_of, object, object *, self->device)

const kind queue_kind = {"MTLCommandQueue", .size = sizeof(queue),
                         .methods = METHODS(METHOD("device", "@@:", device_of),
                                            METHOD("commandBuffer", "@@:", next_commands))};

static size_t status_of(SELF(commands))
{
    pthread_mutex_lock(&double_lock);
    size_t status = self->status;
    pthread_mutex_unlock(&double_lock);
    return status;
}

void expect_between_encoders(commands *self, SEL selector)
{
    const char *name = sel_getName(selector);
    require(status_of(self, selector) == NOT_ENQUEUED, "%s came after commit", name);
    require(!self->open_encoder, "%s came while an encoder was open", name);
}

void add_step(commands *owner, const step *content)
{
    step *copy = malloc(sizeof *copy);
    require(copy, "out of memory");
    *copy = *content;
    *(owner->last ? &owner->last->next : &owner->first) = copy;
    owner->last = copy;
}

static void run_signal(const step *self)
{
    signal_event(self->event, self->value);
}

static void encode_signal(SELF(commands), object *event, uint64_t value)
{
    expect_between_encoders(self, selector);
    keep(self, expect(event, &event_kind));
    add_step(self, &(step){.run = run_signal, .event = event, .value = value});
}

/* One that fails does none of its work, and so signals nothing. */
static void *run_commands(void *context)
{
    commands *self = context;
    pthread_mutex_lock(&double_lock);
    while (is_held || self->queue->ended != self->turn)
        pthread_cond_wait(&double_changed, &double_lock);
    pthread_mutex_unlock(&double_lock);

    for (const step *next = self->first; next && !self->will_fail; next = next->next)
        next->run(next);

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    pthread_mutex_lock(&double_lock);
    self->end_time = self->will_fail ? 0 : (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    self->status = self->will_fail ? FAILED : COMPLETED;
    self->queue->ended++;
    self->queue->unfinished--;
    pthread_cond_broadcast(&double_changed);
    pthread_mutex_unlock(&double_lock);
    release(self);
    return NULL;
}

static void commit(SELF(commands))
{
    expect_between_encoders(self, selector);
    self->will_fail = fails(selector, &self->error);
    keep(self, self->error);

    pthread_mutex_lock(&double_lock);
    self->status = COMMITTED;
    self->turn = self->queue->committed++;
    counts.commits++;
    pthread_mutex_unlock(&double_lock);

    pthread_t thread;
    require(pthread_create(&thread, NULL, run_commands, retain(self)) == 0, "out of threads");
    pthread_detach(thread);
}

static void wait_until_completed(SELF(commands))
{
    pthread_mutex_lock(&double_lock);
    require(self->status != NOT_ENQUEUED, "a command buffer was waited for before commit");
    while (self->status == COMMITTED)
        pthread_cond_wait(&double_changed, &double_lock);
    pthread_mutex_unlock(&double_lock);
}

GETTER(error_of, commands, object *, status_of(self, selector) == FAILED ? self->error : NULL)
GETTER(end_time, commands, double, status_of(self, selector) >= COMPLETED ? self->end_time : 0)

static void finish_commands(object *base)
{
    commands *self = (commands *)base;
    pthread_mutex_lock(&double_lock);
    self->queue->unfinished -= self->status == NOT_ENQUEUED;
    pthread_mutex_unlock(&double_lock);

    for (step *next; self->first; self->first = next) {
        next = self->first->next;
        free(self->first);
    }
}

const kind commands_kind = {
    "MTLCommandBuffer", .size = sizeof(commands), .finish = finish_commands,
    .methods = METHODS(METHOD("computeCommandEncoder", "@@:", open_compute),
                       METHOD("blitCommandEncoder", "@@:", open_blit),
                       METHOD("encodeSignalEvent:value:", "v@:@Q", encode_signal),
                       METHOD("commit", "v@:", commit),
                       METHOD("waitUntilCompleted", "v@:", wait_until_completed),
                       METHOD("status", "Q@:", status_of), METHOD("error", "@@:", error_of),
                       METHOD("GPUEndTime", "d@:", end_time))};
