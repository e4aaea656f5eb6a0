/* Streams: queues of work that run in order, beside the host and beside each other.
 *
 * Every call that queues work checks its arguments, copies them and returns at once. The work keeps
 * its kernels, buffers and events alive. A failure of the work itself comes out of a later query or
 * synchronisation. It stays with the stream, whose later work is skipped, and passes to whatever
 * waits for that work. On CUDA, a kernel's fault fails the whole device until the process ends.
 *
 * A stream that is far behind the host is full: a call that queues more then waits for room.
 */
#ifndef WARMSTART_STREAM_H
#define WARMSTART_STREAM_H

#include <warmstart/event.h>
#include <warmstart/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_stream ws_stream;

typedef enum ws_priority {
    WS_PRIORITY_LOW = -1,
    WS_PRIORITY_NORMAL = 0,
    WS_PRIORITY_HIGH = 1
} ws_priority;

typedef struct ws_stream_options {
    size_t struct_size;
    ws_priority priority;
    bool blocking; /* CUDA: synchronise with the legacy stream, as its own streams do by default. */
} ws_stream_options;

WS_API ws_status ws_stream_create(ws_device *device, const ws_stream_options *options,
                                  ws_stream **stream);

/* Fills `streams` with `count` new streams, or after a failure, with NULL. */
WS_API ws_status ws_stream_create_many(ws_device *device, const ws_stream_options *options,
                                       size_t count, ws_stream **streams);

/* A new handle to the device's one shared stream of this priority. The normal one is the default
 * stream (CUDA: the legacy stream). One whose work has failed is replaced. */
WS_API ws_status ws_stream_default(ws_device *device, ws_priority priority, ws_stream **stream);

/* Uses a stream of the caller's (CUDA: a CUstream), which must outlive the handle. NULL is the
 * legacy stream; on other back ends, it is the device's default stream. */
WS_API ws_status ws_stream_wrap(ws_device *device, void *native, ws_stream **stream);

WS_API ws_stream *ws_stream_retain(ws_stream *stream);

/* Does not wait: queued work still finishes. */
WS_API void ws_stream_release(ws_stream *stream);

/* The stream's device. The handle is borrowed from the stream. */
WS_API ws_device *ws_stream_device(const ws_stream *stream);

/* CUDA: the CUstream. Metal: the MTLCommandQueue. Otherwise NULL. From this call on, the native
 * handle counts as in use by other code, as a wrapped stream's does: see ws_device_synchronize,
 * ws_buffer_release and WS_STREAM_UNKNOWN. */
WS_API void *ws_stream_native(const ws_stream *stream);

/* WS_INVALID if the shape or the arguments do not suit the kernel; WS_UNSUPPORTED if the device
 * lacks clusters or cooperative launches and the launch asks for them. */
WS_API ws_status ws_stream_launch(ws_stream *stream, ws_kernel *kernel, const ws_launch *launch);

/* Host memory must stay valid and untouched until the stream has passed the copy. Unless it is
 * pinned, a GPU's driver may make the call wait for the stream.
 * WS_INVALID if a range is outside its buffer, or if a copy's two ranges overlap. */
WS_API ws_status ws_stream_upload(ws_stream *stream, ws_buffer *target, size_t offset,
                                  const void *source, size_t size);
WS_API ws_status ws_stream_download(ws_stream *stream, ws_buffer *source, size_t offset,
                                    void *target, size_t size);
WS_API ws_status ws_stream_copy(ws_stream *stream, ws_buffer *target, size_t target_offset,
                                ws_buffer *source, size_t source_offset, size_t size);

/* Repeats a pattern of 1, 2, 4 or 8 bytes. `offset` and `size` are multiples of `pattern_size`. */
WS_API ws_status ws_stream_fill(ws_stream *stream, ws_buffer *target, size_t offset, size_t size,
                                const void *pattern, size_t pattern_size);

/* Runs in the stream's order, on a thread of the device's, and holds up the stream meanwhile. It
 * must not call the library or the driver. It is skipped after a failure, so to free `context`
 * whatever happens, see ws_stream_notify. */
typedef void (*ws_host_function)(void *context);
WS_API ws_status ws_stream_call(ws_stream *stream, ws_host_function function, void *context);

/* Allocates in the stream's order, from a pool and without synchronising. Work queued on this
 * stream from now on may use the buffer; another stream must first wait for this one. Release it as
 * any other buffer. WS_INVALID during a capture. */
WS_API ws_status ws_stream_allocate(ws_stream *stream, size_t size, ws_buffer **buffer);

/* Marks the present end of the stream. */
WS_API ws_status ws_stream_record(ws_stream *stream, ws_event *event);

/* Holds later work until the event's latest record, as of this call, has been reached. */
WS_API ws_status ws_stream_wait(ws_stream *stream, ws_event *event);

/* Holds later work until all that is now queued on `other` has finished: a record and a wait. */
WS_API ws_status ws_stream_follow(ws_stream *stream, ws_stream *other);

/* WS_OK if all queued work has finished, WS_NOT_READY if not, or the first failure. */
WS_API ws_status ws_stream_query(ws_stream *stream);

/* Blocks until the work queued so far has finished, and returns its first failure. */
WS_API ws_status ws_stream_synchronize(ws_stream *stream);

/* The same, but WS_TIMED_OUT after `timeout` nanoseconds. The work goes on. For a wait that can be
 * cancelled, see future.h. */
WS_API ws_status ws_stream_synchronize_for(ws_stream *stream, uint64_t timeout);

#ifdef __cplusplus
}
#endif

#endif
