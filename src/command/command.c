#include "command/command.h"

#include <string.h>

#include "base/memory.h"

enum { VALUE_ALIGNMENT = 16 };

static size_t table_bytes(const ws_launch_command *launch)
{
    return ws_round_up(launch->arg_count * (sizeof(ws_argument) + sizeof(void *)), VALUE_ALIGNMENT);
}

size_t ws_command_extra_bytes(const ws_command *command)
{
    if (command->kind != WS_COMMAND_LAUNCH)
        return 0;

    size_t bytes = table_bytes(&command->launch);
    for (size_t index = 0; index < command->launch.arg_count; index++)
        bytes += ws_round_up(command->launch.args[index].size, VALUE_ALIGNMENT);
    return bytes;
}

void ws_command_copy(ws_command *copy, const ws_command *source, void *room)
{
    /* The count of a stored command may be changing on another thread. */
    const size_t start = offsetof(ws_command, kind);
    memcpy((char *)copy + start, (const char *)source + start, sizeof *copy - start);
    if (source->kind != WS_COMMAND_LAUNCH)
        return;

    ws_launch_command *launch = &copy->launch;
    launch->args = room;
    launch->values = (void **)(launch->args + launch->arg_count);

    char *value = (char *)room + table_bytes(launch);
    for (size_t index = 0; index < launch->arg_count; index++) {
        launch->args[index] = source->launch.args[index];
        launch->values[index] = value;
        memcpy(value, source->launch.values[index], launch->args[index].size);
        value += ws_round_up(launch->args[index].size, VALUE_ALIGNMENT);
    }
}

static void destroy_stored(ws_object *object)
{
    ws_command *command = (ws_command *)object;
    for (size_t index = 0; index < ws_command_object_count(command); index++)
        ws_object_release(ws_command_object(command, index));
    ws_free(command);
}

ws_command *ws_command_store(const ws_command *source)
{
    const size_t head = ws_round_up(sizeof(ws_command), VALUE_ALIGNMENT);
    ws_command *command =
        ws_allocate_aligned(head + ws_command_extra_bytes(source), VALUE_ALIGNMENT);
    if (!command)
        return NULL;

    ws_object_init(&command->object, destroy_stored);
    ws_command_copy(command, source, (char *)command + head);
    for (size_t index = 0; index < ws_command_object_count(command); index++)
        ws_object_retain(ws_command_object(command, index));
    return command;
}

bool ws_command_is_kernel(const ws_command *command)
{
    return command->kind == WS_COMMAND_LAUNCH ||
           (command->kind == WS_COMMAND_FOREIGN && command->foreign.like == WS_COMMAND_LAUNCH);
}
