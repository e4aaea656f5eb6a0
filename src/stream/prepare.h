/* From a caller's arguments to a command: the one place where work is checked, for streams and
 * graphs alike. A command borrows from the arguments that it was made of. */
#ifndef WS_STREAM_PREPARE_H
#define WS_STREAM_PREPARE_H

#include "device/device.h"

enum { WS_INLINE_ARGS = 24 };

/* A launch and room for its arguments, so that all but the longest need no allocation. */
typedef struct ws_prepared_launch {
    ws_command command;
    ws_argument args[WS_INLINE_ARGS];
    void *values[WS_INLINE_ARGS];
} ws_prepared_launch;

/* After success, end with ws_prepared_launch_free. */
ws_status ws_prepare_launch(ws_device *device, ws_kernel *kernel, const ws_launch *launch,
                            ws_prepared_launch *prepared);

static inline void ws_prepared_launch_free(ws_prepared_launch *prepared)
{
    if (prepared->command.launch.args != prepared->args)
        ws_free(prepared->command.launch.args);
}

ws_status ws_prepare_upload(ws_device *device, ws_buffer *target, size_t offset, const void *source,
                            size_t size, ws_command *command);
ws_status ws_prepare_download(ws_device *device, ws_buffer *source, size_t offset, void *target,
                              size_t size, ws_command *command);
ws_status ws_prepare_copy(ws_device *device, ws_buffer *target, size_t target_offset,
                          ws_buffer *source, size_t source_offset, size_t size,
                          ws_command *command);
ws_status ws_prepare_fill(ws_device *device, ws_buffer *target, size_t offset, size_t size,
                          const void *pattern, size_t pattern_size, ws_command *command);
ws_status ws_prepare_call(ws_host_function function, void *context, ws_command *command);

/* `kind` is WS_COMMAND_RECORD or WS_COMMAND_WAIT. */
ws_status ws_prepare_event(ws_device *device, ws_command_kind kind, ws_event *event,
                           ws_command *command);

/* The parts of ws_prepare_launch for a kernel that has a layout. `block` is `given` without its
 * zeros, and becomes the size that the code fixes, if there is one. */
ws_status ws_prepare_block(const ws_signature *layout, ws_dim3 given, ws_dim3 *block);
ws_status ws_prepare_bindings(const ws_kernel *kernel, const ws_launch_command *launch);

#endif
