/* Recording a stream's work instead of running it.
 *
 * Where the back end captures natively, it does the recording, so other libraries' work is caught
 * too; the core only remembers which nodes are its own commands. Elsewhere the core records. In a
 * capture that another library began, each command is attached to that library's graph. */
#ifndef WS_STREAM_CAPTURE_H
#define WS_STREAM_CAPTURE_H

#include "stream/stream.h"

ws_status ws_capture_ask(ws_stream *stream, uint64_t *id);

/* Gives the id of the capture that the stream is in, or 0. */
static inline ws_status ws_capture_identify(ws_stream *stream, uint64_t *id)
{
    *id = 0;
    return atomic_load_explicit(&stream->may_capture, memory_order_relaxed)
               ? ws_capture_ask(stream, id)
               : WS_OK;
}

/* Whether the stream is capturing, for a caller that has the device's lock. Native captures need
 * no lock. */
bool ws_capture_involves(ws_stream *stream);

/* `id` is what ws_capture_identify gave. Only for a join may it be 0. */
ws_status ws_capture_add(ws_stream *stream, uint64_t id, const ws_command *command);
ws_status ws_capture_record(ws_stream *stream, uint64_t id, const ws_command *record);

/* A wait for an event that may have been recorded in a capture. */
ws_status ws_capture_join(ws_stream *stream, uint64_t id, const ws_command *wait);

/* Fails with "`caller` was called on `subject`". That breaks the capture, if it is ours. */
ws_status ws_capture_refuse(ws_device *device, uint64_t id, const char *caller,
                            const char *subject);

/* Refuses, as above, an event whose latest record was captured. */
ws_status ws_capture_check_event(ws_event *event, const char *caller);

ws_status ws_capture_end(ws_stream *stream, ws_dag **dag);

/* Drops the capture that began on this stream, if there is one. */
void ws_capture_abandon(ws_stream *stream);

#endif
