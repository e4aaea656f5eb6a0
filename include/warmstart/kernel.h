/* Kernels: compiled code, ready to launch on one device. */
#ifndef WARMSTART_KERNEL_H
#define WARMSTART_KERNEL_H

#include <warmstart/launch.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_kernel ws_kernel;

/* The language that a file's ending stands for, or WS_LANGUAGE_AUTO. */
WS_API ws_language ws_language_of_path(const char *path);

/* The language of a binary or of PTX, from how it starts; or WS_LANGUAGE_AUTO. */
WS_API ws_language ws_language_of_code(const void *code, size_t size);

/* A header that #include finds by its name, ahead of any file. */
typedef struct ws_header {
    const char *name;
    const char *text;
} ws_header;

/* What a kernel is made from. Set either `code` or `path`. Nothing here is kept after the call. */
typedef struct ws_kernel_source {
    size_t struct_size;
    ws_language language;
    const void *code;  /* Source text or a binary. */
    size_t code_size;  /* 0 for text that ends in NUL. */
    const char *path;  /* Its #include "x.h" looks beside it first. */
    const char *name;  /* What the compiler's messages call `code`. */
    const char *entry; /* The function's name as C++ spells it, such as "scale<float>". */
    /* Each "NAME" or "NAME=VALUE": a macro, a specialisation constant (SPIR-V), an override (WGSL)
     * or a function constant (Metal). A constant's NAME may be its number. */
    const char *const *defines;
    size_t define_count;
    const char *const *include_dirs; /* The CUDA toolkit's own are found without this. */
    size_t include_dir_count;
    const char *const *options; /* For the compiler, one word each, such as "--use_fast_math". */
    size_t option_count;
    const ws_header *headers;
    size_t header_count;
    /* To compile for, such as "sm_90a". The default is the device's own, and only CUDA has others.
     */
    const char *target;
} ws_kernel_source;

typedef enum ws_origin {
    WS_ORIGIN_COMPILED = 1,
    WS_ORIGIN_DISK = 2,
    WS_ORIGIN_MEMORY = 3,
    WS_ORIGIN_BINARY = 4 /* The source was a binary, so there was nothing to compile. */
} ws_origin;

typedef enum ws_miss {
    WS_MISS_NONE = 0,
    WS_MISS_NEW = 1, /* Nothing like it is cached. */
    WS_MISS_SOURCE = 2,
    WS_MISS_HEADER = 3,
    WS_MISS_OPTIONS = 4, /* Or the defines, or the include folders. */
    WS_MISS_TARGET = 5,
    WS_MISS_COMPILER = 6,
    WS_MISS_DISK = 7, /* The entry is damaged, or cannot be read. */
    WS_MISS_ROOM = 16 /* No ws_miss will ever reach this. */
} ws_miss;

/* How one load was served. */
typedef struct ws_load_report {
    size_t struct_size;
    ws_origin origin;
    double seconds;
    char reason[256]; /* After a compile, why the cache missed: "header scale.h changed". */
    ws_miss miss;     /* The kind of that reason. */
} ws_load_report;

/* Gives the kernel from the device's own cache (see kernel_cache.h), compiling only if neither
 * memory nor disk has it. `report` may be NULL. Blocks while it compiles.
 * WS_COMPILE_ERROR leaves the compiler's log in ws_last_error(). */
WS_API ws_status ws_kernel_load(ws_device *device, const ws_kernel_source *source,
                                ws_load_report *report, ws_kernel **kernel);

/* Where a C kernel is in its launch. The library may add fields at the end. */
typedef struct ws_block {
    ws_dim3 index;
    ws_dim3 grid;
    ws_dim3 size; /* The launch's block shape; what it means is up to the function. */
    void *shared; /* `shared_bytes` of scratch memory, aligned to 64. */
    size_t shared_bytes;
} ws_block;

/* Runs one block. Blocks run on many threads at once and in any order, and must not wait for each
 * other. args[i] points to the i-th value, aligned to 16; for a buffer, that value is a pointer. */
typedef void (*ws_block_function)(const ws_block *block, void *const *args);

typedef struct ws_function_source {
    size_t struct_size;
    ws_block_function function;
    const char *name;
    const size_t *arg_sizes; /* Bytes per argument, for launches to be checked against; or NULL. */
    size_t arg_count;
} ws_function_source;

/* Makes a kernel of a C function. WS_UNSUPPORTED without WS_FEATURE_C_FUNCTIONS. */
WS_API ws_status ws_kernel_from_function(ws_device *device, const ws_function_source *source,
                                         ws_kernel **kernel);

/* Uses a function of the caller's (CUDA: a CUfunction), which must outlive the kernel's uses. */
WS_API ws_status ws_kernel_wrap(ws_device *device, void *native, ws_kernel **kernel);

WS_API ws_kernel *ws_kernel_retain(ws_kernel *kernel);
WS_API void ws_kernel_release(ws_kernel *kernel);

/* The kernel's device. The handle is borrowed from the kernel. */
WS_API ws_device *ws_kernel_device(const ws_kernel *kernel);

/* ws_kernel_info.arg_count of a kernel whose parameters the device cannot tell, and of any that
 * takes bindings. */
#define WS_ARGS_UNKNOWN SIZE_MAX

typedef struct ws_kernel_info {
    size_t struct_size;
    const char *name; /* Borrowed from the kernel. */
    size_t arg_count;
    const size_t *arg_sizes; /* Borrowed from the kernel. */
    size_t code_bytes;
    size_t static_shared_bytes;
    uint32_t max_block_threads;
    uint32_t registers;     /* Per thread; 0 where that has no meaning. */
    ws_dim3 block;          /* The size that its code fixes, or all zero. */
    uint32_t binding_count; /* With WS_FEATURE_BINDINGS, the buffers that it takes... */
    size_t scalar_bytes;    /* ...and the size of its packed scalars. */
} ws_kernel_info;

WS_API ws_status ws_kernel_get_info(const ws_kernel *kernel, ws_kernel_info *info);

/* How many blocks of this shape the whole device runs at once: the most for a cooperative launch.
 * WS_UNSUPPORTED with WS_FEATURE_BINDINGS. */
WS_API ws_status ws_kernel_resident_blocks(const ws_kernel *kernel, uint32_t block_threads,
                                           size_t shared_bytes, uint32_t *blocks);

/* A `__device__` or `__constant__` variable of the kernel's module, as a buffer that keeps the
 * module loaded. Kernels served from one cache entry share it. WS_NOT_FOUND if there is none. */
WS_API ws_status ws_kernel_global(ws_kernel *kernel, const char *name, ws_buffer **buffer);

/* CUDA: the CUfunction. Vulkan: the VkPipeline. WebGPU: the WGPUComputePipeline. Metal: the
 * MTLComputePipelineState. */
WS_API void *ws_kernel_native(const ws_kernel *kernel);

#ifdef __cplusplus
}
#endif

#endif
