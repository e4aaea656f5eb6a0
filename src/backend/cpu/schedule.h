/* The CPU's streams, events and executables, which order jobs for the pool. All their state is
 * guarded by the pool's lock. */
#ifndef WS_BACKEND_CPU_SCHEDULE_H
#define WS_BACKEND_CPU_SCHEDULE_H

#include "backend/cpu/pool.h"

/* A moment in a stream, which is reached once. */
typedef struct ws_cpu_mark {
    size_t references;
    atomic_bool reached;
    bool watched; /* A host thread sleeps until then. */
    bool timed;
    uint64_t time;
    ws_failure *failure; /* That of its stream, by then. */
    ws_link waiters;     /* Jobs that end then. */
} ws_cpu_mark;

typedef struct ws_cpu_event {
    ws_cpu_mark *latest; /* NULL until it is recorded. */
    bool timing;
} ws_cpu_event;

typedef struct ws_cpu_stream {
    ws_link link;    /* Among the busy streams. */
    ws_link entries; /* The first is running. */
    int priority;
    size_t handles;      /* It goes when it has none, and no entries. */
    ws_failure *failure; /* The first. All later work is skipped. */
} ws_cpu_stream;

/* `mark` starts a block from ws_allocate, which its last release frees. */
void ws_cpu_mark_init(ws_cpu_mark *mark);
ws_cpu_mark *ws_cpu_mark_retain(ws_cpu_mark *mark);
void ws_cpu_mark_release(ws_cpu_mark *mark);
void ws_cpu_mark_reach(ws_cpu_mark *mark, ws_failure *failure);

/* Blocks until the mark is reached, and reports its failure. NULL counts as reached. */
ws_status ws_cpu_mark_await(ws_cpu_mark *mark);

/* What a record or a wait means at the moment when it is queued. For a record, `fresh` becomes the
 * event's latest mark. For a wait, gives a new reference to the latest, or NULL. */
void ws_cpu_event_record(ws_cpu_event *event, ws_cpu_mark *fresh);
ws_cpu_mark *ws_cpu_event_latest(const ws_cpu_event *event);

/* Runs a job whose turn has come, or if `awaited` is not NULL, ends it when that is reached. */
void ws_cpu_stream_begin(ws_cpu_stream *stream, ws_cpu_job *job, ws_cpu_mark *awaited);

/* Takes over `failure`, which may be NULL, and keeps it if it is the stream's first. */
void ws_cpu_stream_fail(ws_cpu_stream *stream, ws_failure *failure);

/* One queued replay of an executable. */
typedef struct ws_cpu_replay ws_cpu_replay;

/* Gives the mark that the replay must wait for, and makes `end` the one for the next replay. */
ws_status ws_cpu_replay_create(const ws_command *command, ws_cpu_mark *end, ws_cpu_mark **turn,
                               ws_cpu_replay **replay);

/* Runs the nodes, and then ends `whole`. */
void ws_cpu_replay_begin(ws_cpu_replay *replay, ws_cpu_stream *stream, ws_cpu_job *whole);

/* In a forked child: reaches the marks that the replay would have recorded. */
void ws_cpu_replay_abandon(ws_cpu_replay *replay, ws_failure *failure);
void ws_cpu_replay_destroy(ws_cpu_replay *replay);

/* The back end's table entries, which take the lock themselves. */
ws_status ws_cpu_stream_create(void *device, const ws_stream_options *options,
                               ws_backend_stream *stream);
void ws_cpu_stream_destroy(void *device, void *stream);
ws_status ws_cpu_stream_submit(void *device, void *stream, const ws_command *command);
ws_status ws_cpu_stream_query(void *device, void *stream);
ws_status ws_cpu_stream_synchronize(void *device, void *stream);
void ws_cpu_on_fork(ws_fork_phase phase);

ws_status ws_cpu_event_create(void *device, bool timing, ws_backend_object *event);
void ws_cpu_event_destroy(void *device, void *event);
ws_status ws_cpu_event_query(void *device, void *event);
ws_status ws_cpu_event_synchronize(void *device, void *event);
ws_status ws_cpu_event_elapsed(void *device, void *start, void *end, double *seconds);

ws_status ws_cpu_instantiate(void *device, const ws_dag *dag, ws_backend_object *executable);
void ws_cpu_executable_destroy(void *device, void *executable);

#endif
