/* Streams and events. */
#include "binding.h"

FUNCTION(stream_create)
{
    ws_device *device;
    ws_stream_options options = {.struct_size = sizeof options};
    ws_stream *stream;
    if (!PARSE(IN(device), IN(options.priority)) ||
        !RUN(ws_stream_create(device, &options, &stream)))
        return NULL;
    return own_stream(stream);
}

FUNCTION(stream_default)
{
    ws_device *device;
    ws_stream *stream;
    if (!PARSE(IN(device)) || !RUN(ws_stream_default(device, WS_PRIORITY_NORMAL, &stream)))
        return NULL;
    return own_stream(stream);
}

FUNCTION(stream_wrap)
{
    ws_device *device;
    void *native;
    ws_stream *stream;
    if (!PARSE(IN(device), IN(native)) || !RUN(ws_stream_wrap(device, native, &stream)))
        return NULL;
    return own_stream(stream);
}

FUNCTION(stream_native)
{
    ws_stream *stream;
    return PARSE(IN(stream)) ? VALUE(ws_stream_native(stream)) : NULL;
}

FUNCTION(stream_copy)
{
    ws_stream *stream;
    ws_buffer *target, *source;
    size_t target_offset, source_offset, size;
    return none_if(
        PARSE(IN(stream), IN(target), IN(target_offset), IN(source), IN(source_offset), IN(size)) &&
        RUN(ws_stream_copy(stream, target, target_offset, source, source_offset, size)));
}

FUNCTION(stream_fill)
{
    ws_stream *stream;
    ws_buffer *target;
    size_t offset, size;
    span pattern;
    return none_if(PARSE(IN(stream), IN(target), IN(offset), IN(size), IN(pattern)) &&
                   RUN(ws_stream_fill(stream, target, offset, size, pattern.data, pattern.size)));
}

FUNCTION(stream_record)
{
    ws_stream *stream;
    ws_event *event;
    return none_if(PARSE(IN(stream), IN(event)) && RUN(ws_stream_record(stream, event)));
}

FUNCTION(stream_wait)
{
    ws_stream *stream;
    ws_event *event;
    return none_if(PARSE(IN(stream), IN(event)) && RUN(ws_stream_wait(stream, event)));
}

FUNCTION(stream_follow)
{
    ws_stream *stream, *other;
    return none_if(PARSE(IN(stream), IN(other)) && RUN(ws_stream_follow(stream, other)));
}

/* Not being ready is an answer. */
static ws_status note_readiness(ws_status status, bool *ready)
{
    *ready = status == WS_OK;
    return status == WS_NOT_READY ? WS_OK : status;
}

FUNCTION(stream_query)
{
    ws_stream *stream;
    bool ready;
    if (!PARSE(IN(stream)) || !RUN(note_readiness(ws_stream_query(stream), &ready)))
        return NULL;
    return VALUE(ready);
}

FUNCTION(stream_synchronize)
{
    ws_stream *stream;
    uint64_t timeout;
    return none_if(PARSE(IN(stream), IN(timeout)) &&
                   RUN(timeout == WS_FOREVER ? ws_stream_synchronize(stream)
                                             : ws_stream_synchronize_for(stream, timeout)));
}

FUNCTION(event_create)
{
    ws_device *device;
    ws_event_options options = {.struct_size = sizeof options};
    ws_event *event;
    if (!PARSE(IN(device), IN(options.timing)) || !RUN(ws_event_create(device, &options, &event)))
        return NULL;
    return own_event(event);
}

FUNCTION(event_query)
{
    ws_event *event;
    bool ready;
    if (!PARSE(IN(event)) || !RUN(note_readiness(ws_event_query(event), &ready)))
        return NULL;
    return VALUE(ready);
}

FUNCTION(event_synchronize)
{
    ws_event *event;
    uint64_t timeout;
    return none_if(PARSE(IN(event), IN(timeout)) &&
                   RUN(timeout == WS_FOREVER ? ws_event_synchronize(event)
                                             : ws_event_synchronize_for(event, timeout)));
}

FUNCTION(event_elapsed)
{
    ws_event *start, *end;
    double seconds;
    if (!PARSE(IN(start), IN(end)) || !RUN(ws_event_elapsed(start, end, &seconds)))
        return NULL;
    return VALUE(seconds);
}

PyMethodDef stream_functions[] = {EXPORT(stream_create),      EXPORT(stream_default),
                                  EXPORT(stream_wrap),        EXPORT(stream_native),
                                  EXPORT(stream_copy),        EXPORT(stream_fill),
                                  EXPORT(stream_record),      EXPORT(stream_wait),
                                  EXPORT(stream_follow),      EXPORT(stream_query),
                                  EXPORT(stream_synchronize), EXPORT(event_create),
                                  EXPORT(event_query),        EXPORT(event_synchronize),
                                  EXPORT(event_elapsed),      {0}};
