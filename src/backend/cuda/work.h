/* Commands as the driver takes them: on streams, as graph nodes and in captures. */
#ifndef WS_BACKEND_CUDA_WORK_H
#define WS_BACKEND_CUDA_WORK_H

#include "backend/cuda/module.h"

/* Functions that take a ws_cuda_device are called in a scope; table entries enter their own. */

/* A fill is a memset where the pattern repeats within four bytes, and otherwise a kernel. This
 * points into itself, so it must not be copied. */
typedef struct ws_cuda_fill {
    CUDA_MEMSET_NODE_PARAMS memset;
    CUDA_KERNEL_NODE_PARAMS kernel; /* Its `func` is NULL for a memset. */
    uint64_t values[3];
    void *pointers[3];
} ws_cuda_fill;

ws_status ws_cuda_plan_fill(ws_cuda_device *device, const ws_command *command, ws_cuda_fill *fill);

/* Opts the function in to what the launch needs, and gives its parameters. */
ws_status ws_cuda_plan_launch(ws_cuda_device *device, const ws_launch_command *launch,
                              CUDA_KERNEL_NODE_PARAMS *parameters);

enum { WS_CUDA_MAX_ATTRIBUTES = 3 };

/* Writes those that streams and nodes share, and counts them. There is room for one more. */
unsigned ws_cuda_launch_attributes(const ws_launch_command *launch,
                                   CUlaunchAttribute attributes[WS_CUDA_MAX_ATTRIBUTES]);

/* Where a node is added. */
typedef struct ws_cuda_site {
    CUgraph graph;
    const CUgraphNode *after;
    size_t count;
} ws_cuda_site;

/* Any command but a child or a replay. */
ws_status ws_cuda_add_node(ws_cuda_device *device, ws_cuda_site site, const ws_command *command,
                           CUgraphNode *node);

typedef struct ws_cuda_graph {
    CUgraph handle;
    CUgraphNode *nodes; /* One for each of the DAG's. */
} ws_cuda_graph;

/* Lowers a flat DAG; with `plain`, every edge is an ordinary one. Free it after a failure too. */
ws_status ws_cuda_build_graph(ws_cuda_device *device, const ws_dag *dag, bool plain,
                              ws_cuda_graph *graph);
void ws_cuda_free_graph(ws_cuda_graph *graph);

/* A graph that the driver captured. It owns the foreign nodes, and what those keep alive. */
typedef struct ws_cuda_original {
    ws_object object;
    CUgraph handle;
    pthread_mutex_t lock; /* The driver's graphs are not thread-safe, even to read. */
    WS_ARRAY(char *) names;
} ws_cuda_original;

/* Takes over `graph`, even on failure. */
ws_status ws_cuda_import(CUgraph graph, const ws_captured *captured, ws_dag *dag);

/* Adds a child or an external wait to the graph that the stream is capturing. */
ws_status ws_cuda_add_captured(ws_cuda_device *device, CUstream stream, const ws_command *command);

ws_status ws_cuda_create_stream(void *device, const ws_stream_options *options,
                                ws_backend_stream *stream);
ws_status ws_cuda_wrap_stream(void *device, void *native, ws_backend_stream *stream);
void ws_cuda_destroy_stream(void *device, void *stream);
ws_status ws_cuda_submit(void *device, void *stream, const ws_command *command);
ws_status ws_cuda_query_stream(void *device, void *stream);
ws_status ws_cuda_synchronize_stream(void *device, void *stream);

ws_status ws_cuda_create_event(void *device, bool timing, ws_backend_object *event);
ws_status ws_cuda_wrap_event(void *device, void *native, ws_backend_object *event);
void ws_cuda_destroy_event(void *device, void *event);
ws_status ws_cuda_query_event(void *device, void *event);
ws_status ws_cuda_synchronize_event(void *device, void *event);
ws_status ws_cuda_elapsed(void *device, void *start, void *end, double *seconds);

typedef struct ws_cuda_executable {
    CUgraphExec handle;
    ws_cuda_graph source; /* Kept, while its functions are loaded, for updates of single nodes. */
    bool plain;
} ws_cuda_executable;

ws_status ws_cuda_instantiate(void *device, const ws_dag *dag, ws_backend_object *executable);
void ws_cuda_destroy_executable(void *device, void *executable);
ws_status ws_cuda_update(void *device, void *executable, const ws_dag *current, const ws_dag *next,
                         uint32_t *node);

ws_status ws_cuda_begin_capture(void *device, void *stream, ws_capture_mode mode);
ws_status ws_cuda_identify_capture(void *device, void *stream, uint64_t *id);
bool ws_cuda_is_capturing(void *device, void *stream);
ws_status ws_cuda_last_node(void *device, void *stream, uint64_t *node);
ws_status ws_cuda_attach(void *device, void *stream, void (*drop)(void *context), void *context);
ws_status ws_cuda_end_capture(void *device, void *stream, const ws_captured *captured, ws_dag *dag);

#endif
