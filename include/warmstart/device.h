/* Devices: a GPU, or the CPU, behind one interface.
 *
 * A device's name is its back end and an optional index: "cpu", "vulkan", "cuda:1". Drivers are
 * loaded when first needed, so the same program runs on machines with and without a GPU.
 */
#ifndef WARMSTART_DEVICE_H
#define WARMSTART_DEVICE_H

#include <warmstart/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_device ws_device;

typedef enum ws_backend {
    WS_BACKEND_CPU = 1,
    WS_BACKEND_CUDA = 2,
    WS_BACKEND_VULKAN = 3,
    WS_BACKEND_WEBGPU = 4,
    WS_BACKEND_METAL = 5
} ws_backend;

typedef enum ws_language {
    /* From the ending of `path` or `name`, or else from how the code starts, or else CUDA C. */
    WS_LANGUAGE_AUTO = 0,
    WS_LANGUAGE_CUDA = 1,
    WS_LANGUAGE_PTX = 2,
    WS_LANGUAGE_CUBIN = 3, /* A cubin or a fatbin. */
    WS_LANGUAGE_SPIRV = 4,
    WS_LANGUAGE_WGSL = 5,
    WS_LANGUAGE_METAL = 6,
    WS_LANGUAGE_METALLIB = 7
} ws_language;

#define WS_LANGUAGE_BIT(language) (1U << (language))

/* Bits of ws_device_info.features. */
enum {
    WS_FEATURE_F64 = 1 << 0,
    WS_FEATURE_CLUSTERS = 1 << 1,
    WS_FEATURE_COOPERATIVE = 1 << 2,
    WS_FEATURE_OVERLAP = 1 << 3,     /* WS_LAUNCH_OVERLAP has an effect. */
    WS_FEATURE_HOST_MEMORY = 1 << 4, /* Every buffer's address is a host pointer. */
    WS_FEATURE_C_FUNCTIONS = 1 << 5, /* ws_kernel_from_function works. */
    WS_FEATURE_I64 = 1 << 6,
    WS_FEATURE_F16 = 1 << 7,
    /* Kernels get buffers as bindings and not as addresses; see launch.h. */
    WS_FEATURE_BINDINGS = 1 << 8,
    WS_FEATURE_PINNED_ARGS = 1 << 9,     /* Kernels can use pinned buffers. Copies always can. */
    WS_FEATURE_DYNAMIC_SHARED = 1 << 10, /* A launch may have `shared_bytes`. */
    WS_FEATURE_SOFTWARE = 1 << 11 /* A GPU's interface, which the host's processor emulates. */
};

typedef struct ws_device_info {
    size_t struct_size;
    ws_backend backend;
    uint32_t index;
    char name[32];     /* What ws_device_open takes, such as "cuda:0". */
    char model[128];   /* Such as "NVIDIA H100 80GB HBM3". */
    char target[32];   /* What kernels are compiled for, such as "sm_90". */
    char driver[32];   /* The driver's version, or "". */
    uint32_t features; /* WS_FEATURE_ bits. */
    uint32_t units;    /* Multiprocessors, or the CPU's worker threads. */
    uint32_t warp_size;
    uint32_t max_block_threads;
    uint32_t max_block[3];
    uint32_t max_grid[3];
    uint64_t max_shared_bytes; /* Per block, static and dynamic together. */
    uint64_t cache_bytes;      /* The last-level cache. */
    uint64_t memory_bytes;     /* 0 if it is not known, as for the cache, the units and the warp. */
    uint32_t languages;        /* WS_LANGUAGE_BIT of each that it runs. */

    /* Limits of a launch with WS_FEATURE_BINDINGS, and otherwise 0. */
    uint32_t max_bindings;
    uint32_t max_scalar_bytes;
    uint32_t binding_alignment; /* Of a range's offset. It divides 256. */
    uint64_t max_binding_bytes; /* Of one range. */
} ws_device_info;

/* The back end's name in a device name, or NULL if `backend` is not one. Back ends are numbered
 * from 1 without gaps, so a loop until NULL visits them all. */
WS_API const char *ws_backend_name(ws_backend backend);

/* WS_LANGUAGE_BIT of each language that its devices run, even if this build lacks it. */
WS_API uint32_t ws_backend_languages(ws_backend backend);

/* Counts a back end's devices. WS_UNAVAILABLE, with what is missing, if it has none. */
WS_API ws_status ws_backend_device_count(ws_backend backend, uint32_t *count);

/* Describes a device without opening it. */
WS_API ws_status ws_backend_device_info(ws_backend backend, uint32_t index, ws_device_info *info);

/* Opens a device. NULL or "" means $WARMSTART_DEVICE if that is set, and otherwise the fastest
 * device that runs CUDA C, which is the CPU at worst. Opening one twice gives the same handle.
 * WS_INVALID for a name that is not a device's; WS_UNAVAILABLE says what is missing.
 *
 * A CUDA device uses the primary context, so it shares memory with the CUDA runtime and PyTorch.
 * Every call leaves the calling thread's current context as it found it. */
WS_API ws_status ws_device_open(const char *name, ws_device **device);

/* What a job needs of a device. */
typedef struct ws_device_needs {
    size_t struct_size;
    uint32_t languages; /* WS_LANGUAGE_BIT of each that would do; 0 for any. */
    uint32_t features;  /* All of these WS_FEATURE_ bits. */
} ws_device_needs;

/* Opens $WARMSTART_DEVICE if that is set, and otherwise the fastest device that meets the needs,
 * which may be NULL. One with WS_FEATURE_SOFTWARE comes after the CPU. No driver is loaded for a
 * back end that runs none of the languages. */
WS_API ws_status ws_device_open_for(const ws_device_needs *needs, ws_device **device);

/* Uses a context of the caller's (CUDA: a CUcontext; Vulkan: a ws_vulkan_handles; Metal: an
 * MTLDevice), which must outlive all that is made from it. */
WS_API ws_status ws_device_wrap(ws_backend backend, void *native, ws_device **device);

WS_API ws_device *ws_device_retain(ws_device *device);

/* Objects made from the device stay usable. Releasing its last handle first waits for its streams,
 * but for those with a native handle in use that another thread queues work on. */
WS_API void ws_device_release(ws_device *device);

WS_API ws_status ws_device_get_info(const ws_device *device, ws_device_info *info);

/* CUDA: the CUcontext. Vulkan: a ws_vulkan_handles. WebGPU: the WGPUDevice. Metal: the MTLDevice.
 * CPU: NULL. */
WS_API void *ws_device_native(const ws_device *device);

/* Blocks until the work queued so far on all of the device's streams has finished. It passes over a
 * stream that another library is capturing. If another thread has queued work on a stream whose
 * native handle is in use, it waits for the whole context, or during a capture gives WS_INVALID. */
WS_API ws_status ws_device_synchronize(ws_device *device);

/* Frees what the library holds on the device but does not need: idle cached kernels and pooled
 * memory. An allocation that fails does this by itself, and tries again. Unloading a kernel makes a
 * GPU's driver wait for all queued work. */
WS_API void ws_device_trim(ws_device *device);

#ifdef __cplusplus
}
#endif

#endif
