/* The one contract between the core and a back end.
 *
 * The core has checked every argument, and keeps alive whatever queued work uses until an event
 * shows that the work has ended; a back end counts no references to the core's objects. `device`,
 * `stream`, `event` and `executable` are the back end's own objects. Any thread may call any
 * function. A function that is marked optional may be NULL, and the comment says what happens then.
 */
#ifndef WS_BACKEND_BACKEND_H
#define WS_BACKEND_BACKEND_H

#include <warmstart/graph.h>

#include "backend/compiler.h"
#include "backend/drivers.h"
#include "backend/module.h"
#include "base/map.h"
#include "command/dag.h"

/* A back end's object, and the vendor's handle for it that callers may ask for, if any. */
typedef struct ws_backend_object {
    void *self;
    void *native;
} ws_backend_object;

typedef struct ws_backend_stream {
    void *self;
    void *native;
    int priority;      /* As granted: above 0 is more urgent than normal, below 0 less. */
    bool is_default;   /* The legacy stream, which cannot capture. */
    bool thread_bound; /* The handle means another stream on each thread. */
} ws_backend_stream;

typedef struct ws_allocation {
    /* What a back end that binds buffers needs; free for others to use. The former leaves it NULL
     * for pinned memory that its kernels cannot use. */
    void *handle;
    /* What kernels see. A back end without addresses takes `host`, or ws_make_up_address. */
    char *address;
    char *host;   /* NULL if the host cannot address it. */
    void *native; /* The vendor's buffer, if the back end binds buffers. */
} ws_allocation;

typedef enum ws_fork_phase { WS_FORK_BEFORE, WS_FORK_PARENT, WS_FORK_CHILD } ws_fork_phase;

typedef struct ws_device_table {
    /* WS_UNAVAILABLE, with what is missing, if there is none. Precedes every other call. */
    ws_status (*count)(uint32_t *count);
    /* Fills all but `struct_size`, `backend`, `index`, `name` and `languages`. */
    ws_status (*describe)(uint32_t index, ws_device_info *info);
    ws_status (*open)(uint32_t index, ws_backend_object *device);
    /* Optional: unsupported. */
    ws_status (*wrap)(void *native, uint32_t *index, ws_backend_object *device);
    /* Optional. Called once a wrap can no longer fail. It corrects `info` where the wrapped device
     * has less than `describe` gave. */
    void (*adopt)(void *device, ws_device_info *info);
    void (*close)(void *device);
    /* Optional. Returns pooled memory to the system. */
    void (*trim)(void *device);
    /* Waits for all work, that of other libraries too; WS_NOT_READY if that would break a capture.
     * Needed only with a capture table. */
    ws_status (*synchronize)(void *device);
    /* Optional: a plain call. Calls a function of the program's on a thread of the library's, set
     * up so that it can use the vendor's API without breaking other threads' captures. */
    void (*call)(void *device, void (*function)(void *context), void *context);
    /* Optional. Called around fork(), inside the core's locks. */
    void (*on_fork)(ws_fork_phase phase);
} ws_device_table;

typedef struct ws_memory_table {
    /* `size` is not 0. */
    ws_status (*allocate)(void *device, ws_memory memory, size_t size, ws_allocation *allocation);
    void (*free)(void *device, const ws_allocation *allocation);
    /* Optional, for a back end that binds buffers: unsupported. `free` is called on the result. Two
     * that wrap one native buffer at the same time have the same `address`. */
    ws_status (*wrap)(void *device, void *native, size_t size, ws_allocation *allocation);
    /* Optional, as a pair: `allocate` and `free`. Either free takes what either allocate gave, if
     * that is device memory. */
    ws_status (*allocate_in_order)(void *device, void *stream, size_t size,
                                   ws_allocation *allocation);
    ws_status (*free_in_order)(void *device, void *stream, const ws_allocation *allocation);
    /* Runs a copy command and waits for it alone. Needed only for memory without `host`. */
    ws_status (*copy_now)(void *device, const ws_command *copy);
} ws_memory_table;

typedef struct ws_stream_table {
    ws_status (*create)(void *device, const ws_stream_options *options, ws_backend_stream *stream);
    /* Optional: NULL is the default stream, and any other handle is unsupported. */
    ws_status (*wrap)(void *device, void *native, ws_backend_stream *stream);
    /* Does not wait, and queued work still runs. */
    void (*destroy)(void *device, void *stream);
    /* Copies what it needs of the command. */
    ws_status (*submit)(void *device, void *stream, const ws_command *command);
    /* WS_NOT_READY needs no message. */
    ws_status (*query)(void *device, void *stream);
    ws_status (*synchronize)(void *device, void *stream);
    /* Optional. What is submitted between a call with true and one with false may be kept on the
     * host until the second, and go to the device as one. No wait may depend on the second call. */
    void (*hold_back)(void *device, void *stream, bool holds);
} ws_stream_table;

typedef struct ws_event_table {
    ws_status (*create)(void *device, bool timing, ws_backend_object *event);
    /* Optional: unsupported. The result is not destroyed. */
    ws_status (*wrap)(void *device, void *native, ws_backend_object *event);
    void (*destroy)(void *device, void *event);
    /* WS_NOT_READY needs no message. */
    ws_status (*query)(void *device, void *event);
    ws_status (*synchronize)(void *device, void *event);
    /* Both have been reached. WS_INVALID if one was never recorded. */
    ws_status (*elapsed)(void *device, void *start, void *end, double *seconds);
} ws_event_table;

/* Optional as a whole: the core then submits a graph's nodes to the stream one by one. DAGs here
 * are flat. The core makes one call at a time on an executable, replays included. */
typedef struct ws_graph_table {
    ws_status (*instantiate)(void *device, const ws_dag *dag, ws_backend_object *executable);
    void (*destroy)(void *device, void *executable);
    /* Optional: nothing to do, because each replay reads its commands from the DAG that it carries.
     * `next` has the shape of `current`. A failure changes nothing. WS_UNSUPPORTED gives the reason
     * as its message, and sets `node` if one is the cause. */
    ws_status (*update)(void *device, void *executable, const ws_dag *current, const ws_dag *next,
                        uint32_t *node);
} ws_graph_table;

/* The commands that the core submitted during a native capture. */
typedef struct ws_captured {
    ws_dag *commands; /* Without edges. */
    ws_map by_node;   /* From the back end's node to an index in `commands`. */
} ws_captured;

/* The id of a capture that has been invalidated and not yet ended. */
#define WS_CAPTURE_BROKEN UINT64_MAX

/* Optional as a whole: the core then records captures itself, and they hold only its own work. */
typedef struct ws_capture_table {
    ws_status (*begin)(void *device, void *stream, ws_capture_mode mode);
    /* Gives the id of the capture that the stream is in, whoever began it, or 0. */
    ws_status (*identify)(void *device, void *stream, uint64_t *id);
    /* Unlike `identify`, safe while another thread begins or ends the stream's capture. */
    bool (*is_capturing)(void *device, void *stream);
    /* The node that the latest submit added. */
    ws_status (*last_node)(void *device, void *stream, uint64_t *node);
    /* Has the graph being captured call `drop` when it and all that was made from it are gone.
     * `drop` must not call the back end. It is called even if this fails. */
    ws_status (*attach)(void *device, void *stream, void (*drop)(void *context), void *context);
    /* Ends the capture, even on failure, and adds its nodes to `dag` unless that is NULL. */
    ws_status (*end)(void *device, void *stream, const ws_captured *captured, ws_dag *dag);
} ws_capture_table;

typedef struct ws_backend_table {
    ws_backend id;
    const ws_compiler *compiler; /* NULL if it has `modules.build_pipeline`. */
    size_t max_argument_bytes;   /* Of one launch. Not used if it binds buffers. */
    bool bounds_its_streams;     /* `submit` blocks when much is queued, so the core need not. */
    ws_device_table devices;
    ws_memory_table memory;
    ws_module_table modules;
    ws_stream_table streams;
    ws_event_table events;
    ws_graph_table graphs;
    ws_capture_table captures;
} ws_backend_table;

/* Needs no driver. WS_UNAVAILABLE if this build lacks the back end; WS_INVALID if it is none. */
ws_status ws_backend_find(ws_backend backend, const ws_backend_table **table);

/* Every back end's id, the one that is likely to be fastest first, and then 0. */
extern const ws_backend ws_backends_by_speed[];

/* Tells every back end in this build. */
void ws_backends_on_fork(ws_fork_phase phase);

#endif
