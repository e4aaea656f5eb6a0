/* Groups: a fixed set of like streams under a name, to spread independent work over. */
#ifndef WARMSTART_STREAM_GROUP_H
#define WARMSTART_STREAM_GROUP_H

#include <warmstart/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_stream_group ws_stream_group;

/* `name` is copied, and no other group of the device may have it. A `count` of 0 picks as many
 * streams as the device can keep busy. `options` apply to each. */
WS_API ws_status ws_stream_group_create(ws_device *device, const char *name, size_t count,
                                        const ws_stream_options *options, ws_stream_group **group);

/* Gives a new handle, or WS_NOT_FOUND. A name is taken until its group's last handle goes. */
WS_API ws_status ws_stream_group_find(ws_device *device, const char *name, ws_stream_group **group);

WS_API ws_stream_group *ws_stream_group_retain(ws_stream_group *group);
WS_API void ws_stream_group_release(ws_stream_group *group);

WS_API const char *ws_stream_group_name(const ws_stream_group *group);
WS_API size_t ws_stream_group_count(const ws_stream_group *group);

/* Borrowed from the group. NULL if there is no such stream. */
WS_API ws_stream *ws_stream_group_at(const ws_stream_group *group, size_t index);

/* Each stream in turn, borrowed from the group. */
WS_API ws_stream *ws_stream_group_next(ws_stream_group *group);

/* Waits for every stream, even after one has failed, and returns the first failure. */
WS_API ws_status ws_stream_group_synchronize(ws_stream_group *group);

/* The same, but WS_TIMED_OUT after `timeout` nanoseconds in all. */
WS_API ws_status ws_stream_group_synchronize_for(ws_stream_group *group, uint64_t timeout);

#ifdef __cplusplus
}
#endif

#endif
