/* Buffers: memory that a device's kernels can use. */
#ifndef WARMSTART_BUFFER_H
#define WARMSTART_BUFFER_H

#include <warmstart/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_buffer ws_buffer;

typedef enum ws_memory {
    WS_MEMORY_DEVICE = 0,
    WS_MEMORY_PINNED = 1 /* Host memory for fast copies; see also WS_FEATURE_PINNED_ARGS. */
} ws_memory;

typedef struct ws_buffer_options {
    size_t struct_size;
    ws_memory memory;
    const void *contents; /* If not NULL, `size` bytes that the buffer holds on return. */
} ws_buffer_options;

/* Allocates `size` bytes, aligned to 256 and not cleared. A size of 0 is valid. */
WS_API ws_status ws_buffer_create(ws_device *device, size_t size, const ws_buffer_options *options,
                                  ws_buffer **buffer);

typedef struct ws_buffer_wrap_options {
    size_t struct_size;
    /* Called once, from any thread, when no handle, queued work or graph uses the memory any more.
     * It may call the library. Without it, the memory must simply outlive them. Not called if the
     * wrap fails. */
    void (*on_release)(void *context);
    void *context;
} ws_buffer_wrap_options;

/* Uses memory of the caller's: a device pointer on CUDA, any host pointer on the CPU, and elsewhere
 * the first `size` bytes of a buffer such as ws_buffer_native gives. On CUDA it makes no driver
 * call, so wrapping at every step is cheap. Wrapped buffers may overlap. */
WS_API ws_status ws_buffer_wrap(ws_device *device, void *address, size_t size,
                                const ws_buffer_wrap_options *options, ws_buffer **buffer);

WS_API ws_buffer *ws_buffer_retain(ws_buffer *buffer);

/* The memory is freed once the work and the graphs that use it are gone too: when that work is
 * next waited for, and otherwise within about half a second of its end. A stream that is wrapped,
 * or whose native handle was taken, lets go only after its next use. */
WS_API void ws_buffer_release(ws_buffer *buffer);

WS_API size_t ws_buffer_size(const ws_buffer *buffer);

/* The buffer's device. The handle is borrowed from the buffer. */
WS_API ws_device *ws_buffer_device(const ws_buffer *buffer);

/* CUDA and CPU: the address that kernels see. Vulkan: the VkBuffer. WebGPU: the WGPUBuffer. Metal:
 * the MTLBuffer. NULL if there is none, as for a pinned buffer on WebGPU. */
WS_API void *ws_buffer_native(const ws_buffer *buffer);

/* Where the buffer starts, for telling whether two ranges overlap. With WS_FEATURE_BINDINGS the
 * number is made up, and serves nothing else. */
WS_API uintptr_t ws_buffer_address(const ws_buffer *buffer);

/* The address for the host, or NULL if the host cannot address this buffer. */
WS_API void *ws_buffer_host(const ws_buffer *buffer);

/* Copies, and blocks until the copy is done. These wait for no stream: first synchronise those that
 * use the range. WS_INVALID if the range is outside the buffer. */
WS_API ws_status ws_buffer_write(ws_buffer *target, size_t offset, const void *source, size_t size);
WS_API ws_status ws_buffer_read(ws_buffer *source, size_t offset, void *target, size_t size);

#ifdef __cplusplus
}
#endif

#endif
