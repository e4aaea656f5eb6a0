/* One piece of work, already checked: what streams record and back ends run. */
#ifndef WS_COMMAND_COMMAND_H
#define WS_COMMAND_COMMAND_H

#include <warmstart/stream.h>

#include "base/object.h"

/* Marks the functions that every launch or replay runs, which the linker then puts side by side.
 * The driver's own work leaves them cold in the processor's caches at each call. */
#define WS_HOT __attribute__((hot))

typedef struct ws_dag ws_dag;

/* A range of a buffer, or of the caller's host memory. */
typedef struct ws_span {
    ws_object *owner; /* The buffer; NULL for host memory and for a null pointer. */
    void *handle;     /* The back end's allocation, which `offset` counts from. */
    size_t offset;
    size_t size;
    char *address; /* Of the first byte. Overlap is judged by this on every back end. */
} ws_span;

typedef struct ws_argument {
    ws_arg_kind kind;
    size_t size;  /* Of the value that the kernel gets. */
    ws_span span; /* All zero unless this is a buffer range. */
} ws_argument;

typedef struct ws_launch_command {
    ws_object *kernel;
    void *function;   /* The back end's. */
    const char *name; /* Borrowed from the kernel. */
    ws_dim3 grid;     /* No zeros here, nor in `block`. */
    ws_dim3 block;
    ws_dim3 cluster; /* All zero, or no zeros. */
    uint32_t flags;
    size_t shared_bytes;
    size_t arg_count;
    ws_argument *args;
    void **values; /* Where each argument's value is; for a buffer range, that is its address. */
} ws_launch_command;

typedef enum ws_command_kind {
    WS_COMMAND_EMPTY, /* Only in a DAG. A copy or a fill of no bytes becomes this. */
    WS_COMMAND_LAUNCH,
    WS_COMMAND_COPY,
    WS_COMMAND_FILL,
    WS_COMMAND_CALL,
    WS_COMMAND_RECORD,
    WS_COMMAND_WAIT,
    WS_COMMAND_CHILD,  /* Only in a DAG, or on a stream that is capturing. */
    WS_COMMAND_REPLAY, /* Only on a stream that is not. */
    WS_COMMAND_FOREIGN /* Only in a DAG: another library's captured work. */
} ws_command_kind;

typedef struct ws_command {
    ws_object object; /* In use only in the result of ws_command_store. */
    ws_command_kind kind;
    int priority; /* In a DAG: above 0 is more urgent than normal, below 0 less. */
    union {
        ws_launch_command launch;
        struct {
            ws_span target;
            ws_span source;
        } copy;
        struct {
            ws_span target;
            unsigned char pattern[sizeof(uint64_t)];
            size_t pattern_size;
        } fill;
        struct {
            ws_host_function function;
            void *context;
        } call;
        struct {
            ws_object *owner;
            void *event;   /* The back end's. */
            bool external; /* In a capture: becomes a node, and does not fork or join. */
        } event;
        struct {
            ws_dag *dag;      /* Flat: it has no children of its own. */
            ws_object *owner; /* For a replay, the executable... */
            void *executable; /* ...and the back end's. */
        } graph;
        struct {
            ws_object *owner; /* Keeps `node` and `name` valid. */
            void *node;       /* The back end's. */
            const char *name;
            ws_command_kind like; /* The nearest kind of ours; FOREIGN if none is near. */
            ws_dim3 grid;
            ws_dim3 block;
            size_t size; /* Bytes copied or filled. */
        } foreign;
    };
} ws_command;

/* The objects that a command uses are those at each index below the count. Some may be NULL. */
static inline size_t ws_command_object_count(const ws_command *command)
{
    return command->kind == WS_COMMAND_LAUNCH ? command->launch.arg_count + 1 : 2;
}

static inline ws_object *ws_command_object(const ws_command *command, size_t index)
{
    switch (command->kind) {
    case WS_COMMAND_LAUNCH:
        return index ? command->launch.args[index - 1].span.owner : command->launch.kernel;
    case WS_COMMAND_COPY:
        return index ? command->copy.source.owner : command->copy.target.owner;
    case WS_COMMAND_FILL:
        return index ? NULL : command->fill.target.owner;
    case WS_COMMAND_RECORD:
    case WS_COMMAND_WAIT:
        return index ? NULL : command->event.owner;
    case WS_COMMAND_CHILD:
    case WS_COMMAND_REPLAY:
        return index ? command->graph.owner : (ws_object *)command->graph.dag;
    case WS_COMMAND_FOREIGN:
        return index ? NULL : command->foreign.owner;
    default:
        return NULL;
    }
}

/* Copies a command and its arguments, each value aligned to 16, without keeping its objects alive.
 * `room` has ws_command_extra_bytes(source) bytes, is aligned to 16 and lasts as long as `copy`. */
size_t ws_command_extra_bytes(const ws_command *command);
void ws_command_copy(ws_command *copy, const ws_command *source, void *room);

/* An immutable, counted copy that keeps its objects alive; NULL if memory ran out. */
ws_command *ws_command_store(const ws_command *source);

/* Whether it is a kernel, ours or another library's. */
bool ws_command_is_kernel(const ws_command *command);

static inline bool ws_spans_overlap(const ws_span *a, const ws_span *b)
{
    uintptr_t first = (uintptr_t)a->address;
    uintptr_t second = (uintptr_t)b->address;
    return a->size && b->size &&
           (first <= second ? second - first < a->size : first - second < b->size);
}

#endif
