/* Changing an executable, which is far cheaper than instantiating again, and timing its replays.
 *
 * An update reaches later replays, and none that is queued. One that fails changes nothing. */
#ifndef WARMSTART_EXECUTABLE_H
#define WARMSTART_EXECUTABLE_H

#include <warmstart/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ws_refusal {
    WS_REFUSAL_NONE = 0,
    WS_REFUSAL_NODE_COUNT = 1, /* The node is the first that only one side has. */
    WS_REFUSAL_EDGES = 2,
    WS_REFUSAL_KIND = 3,
    WS_REFUSAL_ATTRIBUTES = 4, /* A launch's flags or cluster, or a node's priority. */
    WS_REFUSAL_DEVICE = 5,     /* The shape is the same, but the driver cannot make the change. */
    WS_REFUSAL_OPTIMIZED = 6   /* Likewise, but it would make an optimisation wrong. */
} ws_refusal;

/* ws_update_report.node when no one node is the cause. */
#define WS_NO_NODE UINT32_MAX

/* Why an update gave WS_UNSUPPORTED. ws_last_error() says the same in words. */
typedef struct ws_update_report {
    size_t struct_size;
    ws_refusal refusal;
    ws_node node; /* For a difference inside a child, the child's node. */
} ws_update_report;

/* Makes the executable do the work of `graph`, which must have the shape of the graph that it came
 * from: the same kinds of node in the same order, and the same edges and attributes. Kernels,
 * grids, arguments, buffers and sizes may differ. `report` may be NULL. */
WS_API ws_status ws_executable_update(ws_executable *executable, ws_graph *graph,
                                      ws_update_report *report);

/* Replaces one launch, named by its node in that graph. The graph itself does not change. */
WS_API ws_status ws_executable_set_launch(ws_executable *executable, ws_node node,
                                          ws_kernel *kernel, const ws_launch *launch,
                                          ws_update_report *report);

typedef struct ws_timing ws_timing;

/* Queues a replay between two events, and returns at once. WS_INVALID during a capture. If
 * only the second event fails, the replay is still queued. */
WS_API ws_status ws_stream_replay_timed(ws_stream *stream, ws_executable *executable,
                                        ws_timing **timing);

/* The event that follows the replay, to poll or wait for. Borrowed; do not record it. */
WS_API ws_event *ws_timing_event(const ws_timing *timing);

/* Waits for the replay, and gives its failure or its time on the device. The first call also enters
 * that in the graph's statistics. */
WS_API ws_status ws_timing_read(ws_timing *timing, double *seconds);

/* Does not wait. */
WS_API void ws_timing_release(ws_timing *timing);

#ifdef __cplusplus
}
#endif

#endif
