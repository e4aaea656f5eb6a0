/* The kernel cache: loaded kernels in memory, in front of compiled code on disk.
 *
 * Every device has a cache of its own, which ws_kernel_load uses. Create another to set its limits
 * or its folder, or to compile for a device that is not here.
 *
 * A lookup by source never gives stale code: it reads the source's headers again. A lookup by
 * variant is the hot path, and gives whatever was put under that name:
 *
 *     ws_variant variant = {.name = "scale", .dtype = F32};
 *     ws_kernel *kernel = ws_kernel_cache_get_variant(cache, &variant);
 *     if (!kernel && ws_kernel_cache_load(cache, &source, NULL, &kernel) == WS_OK)
 *         ws_kernel_cache_put_variant(cache, &variant, kernel);
 *
 * A kernel that leaves the cache lives on while a handle, queued work or a graph uses it. Trouble
 * with the disk never fails a lookup or a compile: it is logged as a warning, once for each cache.
 */
#ifndef WARMSTART_KERNEL_CACHE_H
#define WARMSTART_KERNEL_CACHE_H

#include <warmstart/kernel.h>
#include <warmstart/store.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_kernel_cache ws_kernel_cache;
typedef struct ws_kernel_job ws_kernel_job;

/* Bits of ws_kernel_cache_options.flags. */
enum {
    WS_KERNEL_CACHE_NO_MEMORY = 1 << 0, /* Keep nothing in memory. */
    WS_KERNEL_CACHE_NO_DISK = 1 << 1    /* Use no folder but the read-only ones. */
};

typedef struct ws_kernel_cache_options {
    size_t struct_size;
    size_t max_entries;    /* In memory, by source and by variant together. Default: 1000. */
    size_t max_bytes;      /* Of those entries' code. Default: 256 MiB. */
    uint64_t time_to_live; /* In memory: nanoseconds from insertion, or WS_FOREVER. Default: 1 h. */
    const ws_store_options *disk; /* The folder and its limits. */
    /* Caches that were filled elsewhere, searched in order after the folder. Default: those that
     * $WARMSTART_CACHE_READ_ONLY_DIRS lists, with colons between them. */
    const char *const *read_only_dirs;
    size_t read_only_dir_count;
    /* Nanoseconds to wait for another process's compile of the same kernel before compiling it here
     * too, or WS_FOREVER. Default: 5 minutes. A process that dies is not waited for. */
    uint64_t max_wait;
    ws_backend backend; /* Needed only without a device. */
    uint32_t flags;
} ws_kernel_cache_options;

/* With a NULL device the cache only builds: it needs `backend`, and each source its `target`. */
WS_API ws_status ws_kernel_cache_create(ws_device *device, const ws_kernel_cache_options *options,
                                        ws_kernel_cache **cache);

/* A handle to the device's own cache, which has the default options. */
WS_API ws_status ws_kernel_cache_default(ws_device *device, ws_kernel_cache **cache);

WS_API ws_kernel_cache *ws_kernel_cache_retain(ws_kernel_cache *cache);

/* What is on disk stays there. */
WS_API void ws_kernel_cache_release(ws_kernel_cache *cache);

/* Like ws_kernel_load. Of all the threads and processes that ask for a kernel, one compiles. */
WS_API ws_status ws_kernel_cache_load(ws_kernel_cache *cache, const ws_kernel_source *source,
                                      ws_load_report *report, ws_kernel **kernel);

/* Like ws_kernel_cache_load, but never compiles: WS_NOT_FOUND says why the cache missed. */
WS_API ws_status ws_kernel_cache_get(ws_kernel_cache *cache, const ws_kernel_source *source,
                                     ws_load_report *report, ws_kernel **kernel);

/* Compiled code. The library may add fields at the end. */
typedef struct ws_kernel_binary {
    size_t struct_size;
    const void *code; /* CUDA: a cubin, or PTX for a target such as "compute_80". */
    size_t code_size;
    const char *symbol; /* The entry's name in the code. */
    double compile_seconds;
} ws_kernel_binary;

/* Compiles the kernel into the folder, unless a folder has it, and loads nothing on a device.
 * `report` and `binary` may be NULL. */
WS_API ws_status ws_kernel_cache_build(ws_kernel_cache *cache, const ws_kernel_source *source,
                                       ws_load_report *report, ws_kernel_binary **binary);

/* For a binary that ws_kernel_cache_build gave. Accepts NULL. */
WS_API void ws_kernel_binary_free(ws_kernel_binary *binary);

/* Records what was compiled from `source` by other means: `kernel` in memory and `binary` on disk.
 * Either may be NULL. WS_UNSUPPORTED if the source names a header through a macro. */
WS_API ws_status ws_kernel_cache_add(ws_kernel_cache *cache, const ws_kernel_source *source,
                                     ws_kernel *kernel, const ws_kernel_binary *binary);

/* A digest of all that decides the code: the source, its headers, the entry, the options, the
 * target and the compiler. Only for a source that names a header through a macro, which takes a
 * compiler to follow, does this build the kernel. */
WS_API ws_status ws_kernel_cache_key(ws_kernel_cache *cache, const ws_kernel_source *source,
                                     ws_key *key);

/* Drops the kernel from memory, under its variants too, and from the folder. WS_NOT_FOUND if
 * neither had it. */
WS_API ws_status ws_kernel_cache_invalidate(ws_kernel_cache *cache, const ws_kernel_source *source);

/* Drops every kernel from memory and from the folder, whose other entries stay. */
WS_API ws_status ws_kernel_cache_clear(ws_kernel_cache *cache);

/* Drops from memory the kernels that nothing else uses, and gives the bytes of their code. A device
 * that runs out of memory does this by itself. */
WS_API size_t ws_kernel_cache_trim(ws_kernel_cache *cache);

/* A name of the program's own for a kernel. All four fields count, and mean what it likes. */
typedef struct ws_variant {
    const char *name; /* Copied. NULL is a name too. */
    uint32_t dtype;
    uint32_t size_hint;
    uint32_t flags;
} ws_variant;

/* A new handle to release, or NULL. It checks no file, and threads do not slow each other, even
 * when they all get and release the same kernel. */
WS_API ws_kernel *ws_kernel_cache_get_variant(ws_kernel_cache *cache, const ws_variant *variant);

/* Replaces what the variant named before. A NULL kernel only removes that. */
WS_API ws_status ws_kernel_cache_put_variant(ws_kernel_cache *cache, const ws_variant *variant,
                                             ws_kernel *kernel);

/* Starts ws_kernel_cache_load in the background. Jobs run in order, as many at once as there are
 * processors. Nothing of `source` is needed after the call, apart from its header files. */
WS_API ws_status ws_kernel_job_start(ws_kernel_cache *cache, const ws_kernel_source *source,
                                     ws_kernel_job **job);

/* Gives the load's status and message, and a new handle each time; `report` and `kernel` may be
 * NULL. WS_TIMED_OUT after `timeout` nanoseconds, and a timeout of 0 polls. */
WS_API ws_status ws_kernel_job_wait(ws_kernel_job *job, uint64_t timeout, ws_load_report *report,
                                    ws_kernel **kernel);

/* True if the job had not begun; its waiters then get WS_CANCELED. */
WS_API bool ws_kernel_job_cancel(ws_kernel_job *job);

/* Cancels the job, or blocks until its compile has ended, so that no work outlives its handle. */
WS_API void ws_kernel_job_release(ws_kernel_job *job);

typedef struct ws_kernel_cache_stats {
    size_t struct_size;
    uint64_t memory_entries;
    uint64_t memory_bytes;
    uint64_t memory_hits; /* By source. */
    uint64_t memory_misses;
    uint64_t variant_hits;
    uint64_t variant_misses;
    uint64_t evictions; /* For a limit or a trim. */
    uint64_t expirations;
    uint64_t disk_hits; /* With those in read-only folders. */
    uint64_t read_only_hits;
    uint64_t disk_misses;
    uint64_t disk_writes;
    uint64_t disk_errors;
    uint64_t compiles; /* With those that failed. */
    uint64_t compile_errors;
    double compile_seconds;
    double seconds_saved; /* For each hit by source, what its compile took, less the hit's time. */
    uint64_t misses[WS_MISS_ROOM]; /* Those of both tiers, by ws_miss. */
    char last_miss[256];
} ws_kernel_cache_stats;

/* Counts since the cache was created. For the folder's size, see ws_store_get_stats. */
WS_API ws_status ws_kernel_cache_get_stats(ws_kernel_cache *cache, ws_kernel_cache_stats *stats);

/* The folder's store, borrowed from the cache; NULL if it has none. */
WS_API ws_store *ws_kernel_cache_disk(const ws_kernel_cache *cache);

#ifdef __cplusplus
}
#endif

#endif
