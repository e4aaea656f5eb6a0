#include "backend/bindings.h"

#include <string.h>

#include "base/memory.h"

enum { MOST_ALIGNMENT = 16, ADDRESS_ALIGNMENT = 256 };

size_t ws_scalar_offset(size_t used, size_t size)
{
    size_t lowest_bit = size & (~size + 1);
    return ws_round_up(used, WS_MIN(lowest_bit, MOST_ALIGNMENT));
}

void ws_bind_launch(const ws_launch_command *launch, ws_bound_launch *bound)
{
    size_t used = 0;
    bound->buffer_count = 0;
    for (size_t index = 0; index < launch->arg_count; index++) {
        const ws_argument *argument = &launch->args[index];
        if (ws_argument_is_buffer(argument)) {
            bound->buffers[bound->buffer_count++] = &argument->span;
            continue;
        }

        size_t offset = ws_scalar_offset(used, argument->size);
        memset(bound->scalars + used, 0, offset - used);
        memcpy(bound->scalars + offset, launch->values[index], argument->size);
        used = offset + argument->size;
    }
    memset(bound->scalars + used, 0, ws_round_up(used, MOST_ALIGNMENT) - used);
    bound->scalar_bytes = (uint32_t)used;
}

char *ws_make_up_address(size_t size)
{
    /* No system gives a program addresses with the top bit set. */
    static atomic_uintptr_t taken;
    const uintptr_t top_bit = ~(UINTPTR_MAX >> 1);
    uintptr_t start = atomic_fetch_add(&taken, ws_round_up(size + 1, ADDRESS_ALIGNMENT));
    return (char *)(top_bit | start); /* NOLINT(performance-no-int-to-ptr) */
}
