/* Events: points in a stream, to wait for and to time between. */
#ifndef WARMSTART_EVENT_H
#define WARMSTART_EVENT_H

#include <warmstart/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_event ws_event;

typedef struct ws_event_options {
    size_t struct_size;
    bool timing; /* Needed for ws_event_elapsed; makes recording a little slower. */
} ws_event_options;

/* An event that was never recorded counts as reached. */
WS_API ws_status ws_event_create(ws_device *device, const ws_event_options *options,
                                 ws_event **event);

/* Uses an event of the caller's (CUDA: a CUevent), which must outlive its uses here. */
WS_API ws_status ws_event_wrap(ws_device *device, void *native, ws_event **event);

WS_API ws_event *ws_event_retain(ws_event *event);
WS_API void ws_event_release(ws_event *event);

/* WS_OK if the latest record has been reached, WS_NOT_READY if not, or the stream's failure. */
WS_API ws_status ws_event_query(ws_event *event);

/* Blocks until the latest record has been reached. */
WS_API ws_status ws_event_synchronize(ws_event *event);

/* Blocks until ws_event_query has an answer; WS_TIMED_OUT after `timeout` nanoseconds. */
WS_API ws_status ws_event_synchronize_for(ws_event *event, uint64_t timeout);

/* Waits for both events, then gives the device's time between them. WS_INVALID unless both have
 * timing and have been recorded. */
WS_API ws_status ws_event_elapsed(ws_event *start, ws_event *end, double *seconds);

/* CUDA: the CUevent. Metal: the MTLSharedEvent. Otherwise NULL. From this call on, the native
 * handle counts as in use by other code, as a wrapped event's does: see ws_stream_begin_capture. */
WS_API void *ws_event_native(const ws_event *event);

#ifdef __cplusplus
}
#endif

#endif
