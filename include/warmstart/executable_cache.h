/* A bounded cache of executables, for programs that capture a new graph at every step. A graph with
 * the shape of a cached executable updates that one, and is not instantiated. */
#ifndef WARMSTART_EXECUTABLE_CACHE_H
#define WARMSTART_EXECUTABLE_CACHE_H

#include <warmstart/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_executable_cache ws_executable_cache;

typedef struct ws_executable_cache_options {
    size_t struct_size;
    size_t max_entries; /* The default is 64. The least recently used goes first. */
} ws_executable_cache_options;

/* Cached executables keep their buffers alive, so ws_device_trim and memory pressure empty it. */
WS_API ws_status ws_executable_cache_create(ws_device *device,
                                            const ws_executable_cache_options *options,
                                            ws_executable_cache **cache);
WS_API ws_executable_cache *ws_executable_cache_retain(ws_executable_cache *cache);
WS_API void ws_executable_cache_release(ws_executable_cache *cache);

/* Gives an executable that does the graph's work. The cache never updates one to which a caller
 * holds a handle, so release it as soon as its replays are queued. */
WS_API ws_status ws_executable_cache_get(ws_executable_cache *cache, ws_graph *graph,
                                         ws_executable **executable);

/* Handles and queued replays stay valid. */
WS_API void ws_executable_cache_clear(ws_executable_cache *cache);

typedef struct ws_executable_cache_stats {
    size_t struct_size;
    uint64_t entries;
    uint64_t hits; /* The very same graph, unchanged. */
    uint64_t updates;
    uint64_t instantiations;
    uint64_t evictions; /* For room, or because the driver refused an update. */
} ws_executable_cache_stats;

WS_API ws_status ws_executable_cache_get_stats(ws_executable_cache *cache,
                                               ws_executable_cache_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
