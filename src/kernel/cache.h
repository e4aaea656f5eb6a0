/* The inside of a kernel cache. */
#ifndef WS_KERNEL_CACHE_H
#define WS_KERNEL_CACHE_H

#include <warmstart/kernel_cache.h>

#include "device/device.h"
#include "kernel/headers.h"
#include "kernel/locks.h"
#include "kernel/record.h"

typedef struct ws_lane_lookups {
    _Alignas(WS_LANE_BYTES) uint64_t hits; /* Both are under their lane's lock. */
    uint64_t misses;
} ws_lane_lookups;

struct ws_kernel_cache {
    ws_object object;
    ws_device *device; /* NULL if the cache only builds. */
    const ws_backend_table *backend;
    ws_pressure_hook hook;
    size_t max_entries;
    size_t max_bytes;
    uint64_t time_to_live;
    uint64_t max_wait;

    ws_store *folder;            /* NULL if it has none. */
    WS_ARRAY(ws_store *) stores; /* To search: the folder, and then the read-only ones. */

    /* Under the cache lock. */
    ws_kernel_cache_stats stats;
    ws_map by_source;
    ws_link by_use; /* Every entry, the least recently used first. */
    uint64_t next_expiry;

    /* What a lookup by variant uses. The map changes under all the lanes' locks. */
    ws_map by_variant;
    _Atomic uint64_t use_clock; /* Even. Each use advances it, except a lookup by variant. */
    ws_lane_lookups lookups[WS_LANES];
};

/* Adds to one of the statistics. */
void ws_cache_count(uint64_t *counter);

/* WS_INVALID unless the kernel is on the cache's device. */
ws_status ws_cache_check_kernel(const ws_kernel_cache *cache, const ws_kernel *kernel);

/* memory.c: the memory tier. */

/* A new handle, or NULL. If the entry was stale, it is dropped and `reason` is set. */
ws_kernel *ws_memory_find(ws_kernel_cache *cache, const ws_request *request, ws_reason *reason,
                          uint64_t *compile_nanoseconds);

/* `record` gives the dependencies and the compile time; NULL for none. */
ws_status ws_memory_add(ws_kernel_cache *cache, const ws_request *request, ws_kernel *kernel,
                        const ws_record *record);

/* Whether there was anything to remove. */
bool ws_memory_remove(ws_kernel_cache *cache, const ws_request *request);
void ws_memory_remove_expired(ws_kernel_cache *cache);
void ws_memory_clear(ws_kernel_cache *cache);

/* disk.c: the disk tier. */

/* A folder that cannot be used is left out, with a warning. */
ws_status ws_disk_open(ws_kernel_cache *cache, const ws_kernel_cache_options *options);

/* Reports the failure that ws_last_error() describes. */
void ws_disk_warn(ws_kernel_cache *cache);

/* Finds a record that is still right. With a NULL `compiler`, any compiler's will do. If there is
 * none and `reason` is not yet set, sets it if a stale or damaged entry tells why. */
bool ws_disk_find(ws_kernel_cache *cache, const ws_request *request, const ws_key *compiler,
                  ws_record *record, ws_reason *reason);

/* Sets `reason` from the cached kernel that is most like this one. */
void ws_disk_explain(ws_kernel_cache *cache, const ws_request *request, ws_reason *reason);

/* NULL if the lock cannot be had, which only risks a second compile. */
ws_store_lock *ws_disk_lock(ws_kernel_cache *cache, const ws_request *request);

ws_status ws_disk_add(ws_kernel_cache *cache, const ws_request *request, const ws_record *record);

/* WS_NOT_FOUND if there was nothing to remove. */
ws_status ws_disk_remove(ws_kernel_cache *cache, const ws_request *request);
ws_status ws_disk_clear(ws_kernel_cache *cache);

/* build.c: from a request to compiled code. */

typedef struct ws_build {
    ws_record record;
    ws_origin origin;
    ws_reason reason;
} ws_build;

/* A record of the headers that the source names now, with whatever code `contents` gives.
 * WS_UNSUPPORTED if only a compiler could tell them. */
ws_status ws_build_without_compiling(ws_kernel_cache *cache, const ws_request *request,
                                     ws_record_contents contents, ws_record *record);

/* Takes the code from disk, or else compiles it if that is allowed. Free the record afterwards. */
ws_status ws_build_code(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                        ws_build *build);

/* Counts the time that a hit saved, and fills the report, which may be NULL. */
ws_status ws_build_report(ws_kernel_cache *cache, const ws_build *build,
                          uint64_t compile_nanoseconds, uint64_t start, ws_load_report *report);

/* The steps that a compiler's build and a driver's share. */
void ws_build_count_compile(ws_kernel_cache *cache, ws_status status, uint64_t nanoseconds);
void ws_build_count_miss(ws_kernel_cache *cache, const ws_request *request, ws_reason *reason);
ws_status ws_build_fail_miss(const ws_request *request, const ws_reason *reason);
ws_status ws_build_record(const ws_request *request, const ws_snapshot *snapshot,
                          ws_record_contents contents, ws_record *record);
void ws_build_mark_fleeting(const ws_request *request, bool is_settled, ws_record *record);

/* pipeline.c: for a back end that has no compiler of its own. */

/* Free the record and release the kernel after a failure too. */
ws_status ws_build_pipeline(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                            ws_build *build, ws_kernel **kernel);

/* load.c: from a request to a kernel. */

/* Free the request after a failure too. */
ws_status ws_load_prepare(ws_kernel_cache *cache, const ws_kernel_source *source,
                          ws_request *request);
ws_status ws_load(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                  uint64_t start, ws_load_report *report, ws_kernel **kernel);

#endif
