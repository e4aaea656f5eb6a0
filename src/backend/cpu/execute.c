/* Running a command, in parts that threads can share. */
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/host.h"

/* Large enough that a part outweighs waking a thread for it; a multiple of every pattern's size. */
enum { PART_BYTES = 512 * 1024 };

uint64_t ws_cpu_count_parts(const ws_command *command)
{
    switch (command->kind) {
    case WS_COMMAND_LAUNCH:
        return (uint64_t)command->launch.grid.x * command->launch.grid.y * command->launch.grid.z;
    case WS_COMMAND_COPY:
        return ws_divide_up(command->copy.target.size, PART_BYTES);
    case WS_COMMAND_FILL:
        return ws_divide_up(command->fill.target.size, PART_BYTES);
    default:
        return 1;
    }
}

static size_t bytes_of_parts(const ws_span *span, uint64_t first, uint64_t end)
{
    return WS_MIN(end * PART_BYTES, span->size) - first * PART_BYTES;
}

ws_status ws_cpu_run_parts(const ws_command *command, uint64_t first, uint64_t end,
                           ws_cpu_scratch *scratch)
{
    switch (command->kind) {
    case WS_COMMAND_LAUNCH:
        return ws_cpu_run_blocks(&command->launch, first, end, scratch);
    case WS_COMMAND_COPY:
        memcpy(command->copy.target.address + first * PART_BYTES,
               command->copy.source.address + first * PART_BYTES,
               bytes_of_parts(&command->copy.target, first, end));
        return WS_OK;
    case WS_COMMAND_FILL:
        ws_fill_memory(command->fill.target.address + first * PART_BYTES,
                       bytes_of_parts(&command->fill.target, first, end), command->fill.pattern,
                       command->fill.pattern_size);
        return WS_OK;
    default:
        command->call.function(command->call.context);
        return WS_OK;
    }
}
