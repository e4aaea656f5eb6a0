/* The inside of the scheduler. Its lock guards everything here that can change. */
#ifndef WS_BACKEND_SERIAL_SCHEDULE_H
#define WS_BACKEND_SERIAL_SCHEDULE_H

#include <pthread.h>

#include "backend/host.h"
#include "backend/serial/serial.h"
#include "base/list.h"

typedef struct ws_serial_batch ws_serial_batch;

struct ws_serial {
    const ws_serial_table *table;
    void *device;
    bool has_timestamps;

    pthread_mutex_t lock;
    pthread_cond_t progressed; /* For threads that wait for an entry. */
    pthread_cond_t summoned;   /* For idle helpers. */
    size_t unfinished;         /* Entries. */
    size_t waiters;            /* Threads that wait for an entry that is still queued. */
    ws_link busy_streams;      /* Those with queued entries, the most urgent first. */
    ws_link batches;           /* Oldest first. */
    size_t batch_count;
    uint64_t batches_made;
    ws_serial_batch *spare_batch;
    ws_link downloads;    /* Entries in batches. */
    size_t clocked_count; /* Entries in batches whose end the host's clock must see. */
    bool is_submitting;
    bool is_watching;
    ws_link dead_programs;

    ws_link host_jobs; /* Entries whose turn has come. */
    size_t host_job_count;
    size_t helpers;
    size_t free_helpers; /* Those that will look for work before they do anything else. */
    bool is_closing;
};

typedef struct ws_serial_stream {
    ws_link link;
    ws_link queued;
    struct ws_entry *last;  /* NULL once all have ended. */
    ws_serial_batch *batch; /* The newest that has an entry of its own, until that ends. */
    int priority;
    bool is_released;
    bool is_held_back;   /* More is about to come. It counts only while there are no `waiters`. */
    bool is_on_host;     /* Its next entry waits for a host job. */
    bool is_doomed;      /* It will fail, so later work is skipped. */
    ws_failure *failure; /* The first among the entries that have ended. */
} ws_serial_stream;

/* An executable's commands in one order. */
typedef struct ws_program {
    ws_link link;
    size_t references;
    WS_ARRAY(struct ws_piece) pieces;
    ws_step *steps;
} ws_program;

typedef enum ws_entry_phase { WS_ENTRY_QUEUED, WS_ENTRY_IN_BATCH, WS_ENTRY_ENDED } ws_entry_phase;

/* One piece of a stream's work. It is also the mark of its own end, which events refer to. */
typedef struct ws_entry {
    ws_link link;
    ws_link download_link;
    size_t references;
    ws_entry_phase phase;
    ws_serial_stream *stream;
    ws_serial_batch *batch;

    const ws_command *command; /* NULL for a run of a program's steps, and for a replay's turn. */
    ws_program *program;       /* The one that holds its steps, or NULL. */
    struct ws_entry *awaited;
    const ws_step *steps;
    size_t step_count;
    size_t first_step; /* In its batch. */
    bool is_on_host;
    bool is_timed;

    bool is_doomed;
    ws_failure *failure;
    uint64_t time;

    ws_step own_step;
} ws_entry;

typedef struct ws_serial_event {
    ws_entry *latest; /* NULL until it is recorded. */
    bool timing;
} ws_serial_event;

static inline ws_serial *ws_serial_of(void *device)
{
    return *(ws_serial **)device;
}

static inline ws_entry *ws_entry_at(ws_link *link)
{
    return WS_CONTAINER(link, ws_entry, link);
}

/* serial.c */

/* Fails in a forked child. */
ws_status ws_serial_lock(ws_serial *serial);
void ws_serial_unlock(ws_serial *serial);

/* Finds threads for the host jobs, and one to watch the queue if anything waits for that. */
void ws_serial_summon(ws_serial *serial);

/* entry.c. Only the first four may be called without the lock. */

/* Whether the device does this command, and if so, as which step. */
bool ws_step_of(const ws_serial *serial, const ws_command *command, ws_step *step);

/* Appends one entry to the list, or for a large transfer, several. `command` may be NULL; with
 * `copy`, it need not outlive the call. After a failure, free the list. */
ws_status ws_entries_create(const ws_serial *serial, const ws_command *command, bool copy,
                            ws_link *entries);
void ws_entries_free(const ws_link *entries);

void ws_entry_run_on_host(const ws_entry *entry);

ws_entry *ws_entry_retain(ws_entry *entry);
void ws_entry_release(ws_entry *entry);

/* Takes over the entries, and settles what their records and waits mean. */
void ws_entries_enqueue(ws_serial *serial, ws_serial_stream *stream, const ws_link *entries);

/* The entry is in no list. Takes over `failure`, which may be NULL. */
void ws_entry_end(ws_serial *serial, ws_entry *entry, ws_failure *failure);

/* stream.c */

void ws_serial_stream_free_if_unused(ws_serial_stream *stream);

/* dispatch.c. All of these may let go of the lock for a while. */

/* Starts all that can start. With `hurry`, it submits even though the queue is well fed. */
void ws_serial_pump(ws_serial *serial, bool hurry);

bool ws_serial_can_watch(const ws_serial *serial);

/* Finishes the oldest batch, if that has ended or `block` is set. Returns whether it did. */
bool ws_serial_watch(ws_serial *serial, bool block);

/* Blocks until something may have ended, and starts what that allows. */
void ws_serial_make_progress(ws_serial *serial, bool may_watch);

/* The entry's failure; or without `block`, WS_NOT_READY until it has ended. NULL has ended. */
ws_status ws_serial_await(ws_serial *serial, ws_entry *entry, bool block);

void ws_serial_free_spare_batch(ws_serial *serial);

/* graph.c */

/* Without the lock. */
ws_status ws_serial_replay(ws_serial *serial, ws_serial_stream *stream, void *executable);
void ws_program_destroy(ws_serial *serial, ws_program *program);

/* With the lock, whose next release destroys a program that nothing uses. Accepts NULL. */
void ws_program_release(ws_serial *serial, ws_program *program);

#endif
