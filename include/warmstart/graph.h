/* Graphs: work that is recorded once and replayed many times.
 *
 * Build a graph node by node, or capture it from streams. Then instantiate it, and replay the
 * executable. A graph and its executables keep alive the kernels, buffers and events that they use.
 * While one thread changes a graph, no other may use it.
 *
 * graph_info.h looks into a graph; executable.h updates an executable and times its replays.
 */
#ifndef WARMSTART_GRAPH_H
#define WARMSTART_GRAPH_H

#include <warmstart/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_graph ws_graph;
typedef struct ws_executable ws_executable;

/* A node's number in its graph: they count from 0, in the order of adding. */
typedef uint32_t ws_node;

/* The nodes that a new node waits for. All zero means none; repeats are ignored. */
typedef struct ws_after {
    const ws_node *nodes;
    size_t count;
} ws_after;

typedef struct ws_graph_options {
    size_t struct_size;
    /* Copied. NULL or "" for none; otherwise no other graph of the device may have it. */
    const char *name;
} ws_graph_options;

/* An empty graph. WS_INVALID if the name is taken. */
WS_API ws_status ws_graph_create(ws_device *device, const ws_graph_options *options,
                                 ws_graph **graph);

/* A graph with the same nodes, which changes on its own from now on. It takes constant time. */
WS_API ws_status ws_graph_clone(const ws_graph *source, const ws_graph_options *options,
                                ws_graph **graph);

/* A new handle to the device's graph of this name; WS_NOT_FOUND if there is none. A name lasts
 * until the last handle to its graph is released. */
WS_API ws_status ws_graph_find(ws_device *device, const char *name, ws_graph **graph);

WS_API ws_graph *ws_graph_retain(ws_graph *graph);
WS_API void ws_graph_release(ws_graph *graph);

/* Both are borrowed from the graph. The name is "" if it has none. */
WS_API ws_device *ws_graph_device(const ws_graph *graph);
WS_API const char *ws_graph_name(const ws_graph *graph);

WS_API size_t ws_graph_node_count(const ws_graph *graph);

/* Each adds the work of the ws_stream_ call of the same name, with the same checks. `node` may be
 * NULL. Host memory must stay valid for every replay. A failure leaves the graph as it was. */
WS_API ws_status ws_graph_add_launch(ws_graph *graph, ws_after after, ws_kernel *kernel,
                                     const ws_launch *launch, ws_node *node);
WS_API ws_status ws_graph_add_upload(ws_graph *graph, ws_after after, ws_buffer *target,
                                     size_t offset, const void *source, size_t size, ws_node *node);
WS_API ws_status ws_graph_add_download(ws_graph *graph, ws_after after, ws_buffer *source,
                                       size_t offset, void *target, size_t size, ws_node *node);
WS_API ws_status ws_graph_add_copy(ws_graph *graph, ws_after after, ws_buffer *target,
                                   size_t target_offset, ws_buffer *source, size_t source_offset,
                                   size_t size, ws_node *node);
WS_API ws_status ws_graph_add_fill(ws_graph *graph, ws_after after, ws_buffer *target,
                                   size_t offset, size_t size, const void *pattern,
                                   size_t pattern_size, ws_node *node);
WS_API ws_status ws_graph_add_call(ws_graph *graph, ws_after after, ws_host_function function,
                                   void *context, ws_node *node);
WS_API ws_status ws_graph_add_record(ws_graph *graph, ws_after after, ws_event *event,
                                     ws_node *node);
WS_API ws_status ws_graph_add_wait(ws_graph *graph, ws_after after, ws_event *event, ws_node *node);

/* A node that does nothing, to join or fork at. */
WS_API ws_status ws_graph_add_empty(ws_graph *graph, ws_after after, ws_node *node);

/* A node that runs a copy of `child` as it is now. */
WS_API ws_status ws_graph_add_child(ws_graph *graph, ws_after after, const ws_graph *child,
                                    ws_node *node);

/* Which driver calls that are unsafe during a capture are refused; the modes are CUDA's. */
typedef enum ws_capture_mode {
    WS_CAPTURE_THREAD_LOCAL = 0,
    WS_CAPTURE_GLOBAL = 1,
    WS_CAPTURE_RELAXED = 2
} ws_capture_mode;

/* From now on, work queued on the stream is recorded and does not run. A stream that waits for an
 * event recorded in the capture joins it, and must be waited for in turn before the end. A wait
 * for any other event becomes a node, unless its native handle is in use, when the driver's rule
 * holds. On CUDA, other libraries' work on the native stream is recorded too; the memory that it
 * uses must outlive the graph and its executables. WS_INVALID for the default stream, and for one
 * that is capturing already. */
WS_API ws_status ws_stream_begin_capture(ws_stream *stream, ws_capture_mode mode);

/* Ends the capture; unless it is relaxed, on the thread that began it. Querying or synchronising a
 * stream or an event of the capture breaks it; a call with wrong arguments does not. This then
 * reports the first cause, and the stream works again. */
WS_API ws_status ws_stream_end_capture(ws_stream *stream, const ws_graph_options *options,
                                       ws_graph **graph);

/* Whether the stream is in a capture: this library's, or one begun on the native stream. Work
 * queued under another library's capture stays alive for as long as that library's graph does. */
WS_API bool ws_stream_is_capturing(ws_stream *stream);

/* Prepares the graph as it is now. Later changes to the graph do not reach the executable. */
WS_API ws_status ws_graph_instantiate(ws_graph *graph, ws_executable **executable);

WS_API ws_executable *ws_executable_retain(ws_executable *executable);
WS_API void ws_executable_release(ws_executable *executable);

/* Queues one replay. Replays of one executable run in turn, even on different streams. During a
 * capture, this records the executable's graph as a child. */
WS_API ws_status ws_stream_replay(ws_stream *stream, ws_executable *executable);

/* CUDA: the CUgraphExec. Otherwise NULL. */
WS_API void *ws_executable_native(const ws_executable *executable);

#ifdef __cplusplus
}
#endif

#endif
